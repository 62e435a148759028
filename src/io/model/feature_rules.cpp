#include "io/model/feature_rules.hpp"

#include <fmt/format.h>

#include <cmath>
#include <unordered_map>

#include "base/error.hpp"
#include "base/text.hpp"
#include "io/stream/line_windows.hpp"
#include "io/text/typed_number.hpp"
#include "terms/level_index.hpp"

namespace sparsefit {
namespace {

constexpr std::size_t kLargestRulesFile = std::size_t{4} << 30;
/// Outside this range, a factor's products with the penalty and the features could overflow.
constexpr double kLargestFactor = 1e100;
constexpr double kSmallestFactor = 1e-100;
constexpr std::string_view kSeparators = "\t; ,=:";

struct Cells {
  std::string_view feature;
  std::vector<double> numbers;
};

/// Takes the numbers from the right, since a name may hold any separator.
std::optional<Cells> split_by(char separator, std::string_view line, std::size_t count) {
  Cells cells{{}, std::vector<double>(count, NAN)};
  for (std::size_t at = count; at-- > 0;) {
    if (separator == ' ') line = trimmed(line, " ,");
    const std::size_t end = line.rfind(separator);
    if (end == std::string_view::npos) return std::nullopt;
    const std::string_view cell = trimmed(line.substr(end + 1));
    const auto number = parse_typed_number(cell);
    if (number ? std::isnan(*number) : !cell.empty() || count == 1) return std::nullopt;
    cells.numbers[at] = number.value_or(NAN);
    line = line.substr(0, end);
  }
  cells.feature = trimmed(line);
  return cells;
}

}  // namespace

RuleReader::RuleReader(const FeatureNames& names, const FeatureSet& columns, FeatureRules& rules, Observer& observer)
    : ids_(names.ids_by_name()), table_(names.table()), columns_(columns), rules_(rules), observer_(observer) {}

std::optional<std::uint64_t> RuleReader::find(std::string_view feature) const {
  for (const std::string_view text : {feature, trimmed(feature, " \t\",;:=")}) {
    const bool is_name = ids_.count(text) == 1;
    // A table's column may have a number as its name.
    if (const auto id = parse_id(text); id && !(is_name && table_ != nullptr)) return id;
    if (is_name) return ids_.find(text)->second;
  }
  if (table_ == nullptr) return std::nullopt;
  if (!levels_) levels_ = std::make_shared<LevelIndex>(*table_);
  return levels_->id_named(*table_, trimmed(feature, " \t\""));
}

std::string RuleReader::why_unknown(std::string_view feature) const {
  if (ids_.empty()) return fmt::format("{} is not a feature id. For names, pass ‹feature_names›", quote(feature));
  if (ids_.count(feature) > 1) return fmt::format("several features are named {}. Use the id", quote(feature));
  std::vector<std::string_view> names;
  for (const auto& entry : ids_) names.push_back(entry.first);
  const auto near = nearest(feature, names);
  return fmt::format("no feature is named {}. {}", quote(feature),
                     near ? "The nearest is " + quote(*near) : "Check the names");
}

void RuleReader::warn_of_absent(std::span<const std::uint64_t> ids, std::string_view source) const {
  std::vector<std::string> absent;
  for (const std::uint64_t id : ids) {
    if (!columns_.column_of(id) && !(rules_.prior && std::ranges::binary_search(rules_.prior->features, id)))
      absent.push_back(std::to_string(id));
  }
  if (absent.empty()) return;
  observer_.warn(fmt::format("{} names {} that the data lacks: {}. Check that both count ids from the same base.",
                             source, counted(absent.size(), "feature"), listed(absent)));
}

std::vector<RuleReader::Entry> RuleReader::read_entries(const std::string& path, std::size_t numbers,
                                                        std::string_view form) {
  const std::string text = read_text(path, kLargestRulesFile);
  const std::string name = display_name(path);
  std::vector<Entry> entries;
  std::vector<std::uint64_t> ids;
  std::unordered_map<std::uint64_t, std::size_t> line_of;
  std::string_view rest = text;
  for (std::size_t number = 1; !rest.empty(); ++number) {
    std::string_view line = take_line(rest);
    line = line.substr(0, line.find(" # "));
    if (trimmed(line, kSeparators).empty() || trimmed(line).starts_with('#')) continue;
    const std::string place = fmt::format("{}:{}:1: {}", name, number, quote(trimmed(line)));
    std::optional<Cells> cells;
    std::optional<std::uint64_t> id;
    for (const char separator : kSeparators) {
      // A spreadsheet pads its rows with separators, which for limits could also be an empty cell.
      const auto found = split_by(separator, numbers == 1 ? trimmed(line, kSeparators) : trimmed(line, " "), numbers);
      if (!found || found->feature.empty()) continue;
      id = find(found->feature);
      if (id || !cells) cells = found;
      if (id) break;
    }
    const bool has_numbers =
        cells && std::ranges::any_of(cells->numbers, [](double value) { return !std::isnan(value); });
    const std::string_view first = trimmed(line).substr(0, trimmed(line).find_first_of(kSeparators));
    if (!id && !has_numbers && entries.empty() && is_heading(line) && !find(first)) continue;
    if (!cells)
      throw InputError(fmt::format("{}: not a line of {}. Write numbers with a point, and no grouping.", place, form));
    if (!id) throw InputError(fmt::format("{}: {}. Lines are {}.", place, why_unknown(cells->feature), form));
    if (const auto [earlier, is_new] = line_of.emplace(*id, number); !is_new)
      throw InputError(fmt::format("{}: the feature is on line {} too. Keep one.", place, earlier->second));
    entries.push_back({ids.emplace_back(*id), std::move(cells->numbers), place});
  }
  if (entries.empty()) throw InputError(fmt::format("{}:1:1: there is no line of {}. Check the file.", name, form));
  warn_of_absent(ids, name);
  return entries;
}

void RuleReader::read_factors(const std::string& path) {
  for (const auto& [id, numbers, place] : read_entries(path, 1, "FEATURE FACTOR")) {
    const double factor = numbers[0];
    if (factor < 0) throw InputError(place + ": the factor is negative. Use factors from 0 up.");
    if (factor > kLargestFactor || (factor > 0 && factor < kSmallestFactor))
      throw InputError(
          place +
          ": the factor is outside 1e-100 to 1e100. Use 0 for no penalty, or the limits 0 0 to leave a feature out.");
    rules_.factors.emplace_back(id, factor);
  }
}

void RuleReader::read_limits(const std::string& path) {
  for (const auto& [id, numbers, place] : read_entries(path, 2, "FEATURE LOWER UPPER")) {
    Interval limits;
    if (!std::isnan(numbers[0])) limits.lower = numbers[0];
    if (!std::isnan(numbers[1])) limits.upper = numbers[1];
    if (limits.lower > limits.upper)
      throw InputError(place + ": the lower limit is above the upper one. Write the lower first.");
    if (std::fabs(limits.clamp(0)) > kLargestFactor)
      throw InputError(
          place + ": the limits allow no weight within ±1e100. Write -inf as a lower limit, and inf as an upper one.");
    if (rules_.nonnegative && limits.upper < 0)
      throw InputError(place + ": the upper limit is negative, which ‹nonnegative› forbids. Leave out one of them.");
    if (rules_.nonnegative) limits.lower = larger(limits.lower, 0);
    rules_.limits.emplace_back(id, limits);
  }
}

void RuleReader::spare(std::span<const std::string> items) {
  std::vector<std::uint64_t> ids;
  for (const std::string& item : items) {
    const std::size_t before = ids.size();
    if (const auto id = find(item)) ids.push_back(*id);
    if (table_ != nullptr) std::ranges::copy(table_->ids_of(item), std::back_inserter(ids));
    for (const std::string& start : {item + '=', item + ':'}) {
      for (auto at = ids_.lower_bound(start); table_ == nullptr && at != ids_.end() && at->first.starts_with(start);
           ++at)
        ids.push_back(at->second);
    }
    if (ids.size() == before) throw InputError(fmt::format("‹unpenalized›: {}.", why_unknown(item)));
  }
  warn_of_absent(ids, "‹unpenalized›");
  for (const std::uint64_t id : ids) rules_.factors.emplace_back(id, 0);
}

}  // namespace sparsefit
