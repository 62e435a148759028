#include "io/model/feature_names.hpp"

#include <fmt/format.h>

#include <algorithm>
#include <array>
#include <set>

#include "base/error.hpp"
#include "base/text.hpp"
#include "io/stream/byte_source.hpp"
#include "io/text/json.hpp"

namespace sparsefit {
namespace {

using Names = std::unordered_map<std::uint64_t, std::string>;
constexpr auto kAbsent = std::string_view::npos;

struct Line {
  std::size_t number;
  std::string_view text;
};

/// As a spreadsheet saves one. In a plain list, a lone mark is a name.
bool is_empty_row(const Line& line) { return trimmed(line.text, ",;\t ").empty(); }

std::string unquoted(std::string_view cell) {
  if (cell.size() < 2 || cell.front() != '"' || cell.back() != '"') return std::string(cell);
  std::string text;
  for (std::size_t at = 1; at + 1 < cell.size(); at += cell.substr(at, 2) == "\"\"" ? 2 : 1) text += cell[at];
  return text;
}

struct Entry {
  std::uint64_t id;
  std::string_view name;
};

/// "7 age", "7,age", "7;age", "7: age" or "7=age". A further tab ends the name, as in XGBoost's feature maps.
std::optional<Entry> id_then_name(std::string_view line) {
  const std::size_t end = line.find_first_of(" \t,;:=");
  const auto id = end == kAbsent ? std::nullopt : parse_id(unquoted(line.substr(0, end)));
  if (!id) return std::nullopt;
  const std::string_view name = trimmed(line.substr(end + 1));
  return Entry{*id, name.substr(0, name.find('\t'))};
}

/// "age,7", "age;7" or the same with a tab, as a vocabulary is saved. After a space, a number is part of the name.
std::optional<Entry> name_then_id(std::string_view line) {
  const std::size_t end = line.find_last_of("\t,;");
  const auto id = end == kAbsent ? std::nullopt : parse_id(trimmed(line.substr(end + 1)));
  return id ? std::optional(Entry{*id, trimmed(line.substr(0, end))}) : std::nullopt;
}

bool names_the_list(std::string_view line) {
  std::string word = folded(unquoted(line));
  std::erase_if(word, [](char letter) { return letter == '_' || letter == ' ' || letter == '#'; });
  if (word.ends_with('s')) word.pop_back();
  constexpr std::array kHeadings{"name", "feature", "featurename", "column", "columnname", "variable", "0"};
  return std::ranges::count(kHeadings, word) > 0;
}

/// A JSON list of names as one name per line, or an object of names and ids as lines of ID NAME. Other text stays.
std::string lines_of_json(std::string text) {
  const auto json = try_parse_json(text);
  if (!json.is_structured()) return text;
  std::string lines;
  for (const auto& [key, value] : json.items()) {
    if (value.is_structured()) return text;
    const std::string word = value.is_string() ? value.get<std::string>() : dump_json(value);
    if (json.is_array()) {
      lines += word + '\n';
    } else {
      lines += value.is_string() ? fmt::format("{}\t{}\n", key, word) : fmt::format("{}\t{}\n", word, key);
    }
  }
  return lines;
}

/// "age 3", "town 1": other words before other numbers, unlike "month 1", "month 2".
bool may_end_in_ids(std::span<const Line> lines) {
  std::set<std::string_view> words;
  std::set<std::uint64_t> numbers;
  return lines.size() > 1 && std::ranges::all_of(lines, [&](const Line& line) {
           const std::size_t end = line.text.find_last_of(" :=");
           const auto number = end == kAbsent ? std::nullopt : parse_id(line.text.substr(end + 1));
           return number && numbers.insert(*number).second && words.insert(line.text.substr(0, end)).second;
         });
}

class NamesFile {
 public:
  explicit NamesFile(const std::string& path) : name_(display_name(path)) {
    const std::string text = lines_of_json(read_text(path, std::size_t{4} << 30));
    texts_ = split(text, text.find('\n') == kAbsent ? '\r' : '\n');
    for (std::size_t index = 0; index < texts_.size(); ++index) {
      const Line line{index + 1, trimmed(texts_[index])};
      if (!is_utf8(line.text)) refuse(line, "not UTF-8. Save the file as UTF-8");
      if (!is_empty_row(line) || line.text.size() == 1) lines_.push_back(line);
    }
  }

  Names read(IdRange ids, Observer& observer) {
    if (lines_.empty()) return {};
    for (const auto parse : {id_then_name, name_then_id}) {
      const auto empty_rows = static_cast<std::size_t>(std::ranges::count_if(lines_, is_empty_row));
      const auto count = static_cast<std::size_t>(
          std::ranges::count_if(lines_, [&](const Line& line) { return parse(line.text).has_value(); }));
      const bool has_header =
          count + 1 == lines_.size() && lines_[0].text.find_first_of(" \t,;") != kAbsent && !parse(lines_[0].text);
      if (2 * count > lines_.size() - empty_rows || (count > 0 && has_header)) return read_entries(parse);
    }
    return read_list(ids, observer);
  }

 private:
  [[noreturn]] void refuse(const Line& line, std::string_view cause) const {
    throw InputError(fmt::format("{}:{}:1: {}: {}.", name_, line.number, quote(line.text), cause));
  }

  /// Lines above the first entry are a title or a header.
  [[nodiscard]] Names read_entries(std::optional<Entry> (*parse)(std::string_view)) const {
    Names names;
    for (const Line& line : lines_) {
      const auto entry = parse(line.text);
      if (!entry && (names.empty() || is_empty_row(line) || line.text.starts_with('#') || parse_id(line.text)))
        continue;
      if (!entry) refuse(line, "most lines have an id, but this one has none. Write ID NAME on every line");
      if (!names.emplace(entry->id, unquoted(entry->name)).second) refuse(line, "the id has a name already. Keep one");
    }
    return names;
  }

  /// A table's header line holds all the names.
  void split_only_line() {
    const std::string_view text = lines_[0].text;
    const char separator =
        std::ranges::max(std::string_view(",;\t"), {}, [&](char mark) { return std::ranges::count(text, mark); });
    lines_.clear();
    bool is_quoted = false;
    for (std::size_t at = 0, start = 0; at <= text.size(); ++at) {
      if (at < text.size() && text[at] == '"') is_quoted = !is_quoted;
      if (at < text.size() && (is_quoted || text[at] != separator)) continue;
      lines_.push_back({lines_.size() + 1, trimmed(text.substr(start, at - start))});
      start = at + 1;
    }
  }

  /// The number of names, beside the training data's ids, decides what a heading or a blank line means and where
  /// the ids start.
  Names read_list(IdRange ids, Observer& observer) {
    if (lines_[0].text.starts_with("['") || lines_[0].text.starts_with("{'"))
      refuse(lines_[0], "this looks like a printed Python value. Save it as JSON, or with one name per line");
    if (may_end_in_ids(lines_))
      observer.warn(name_ +
                    ": every line ends in a number, which is read as a part of the name. If it is the id, write lines "
                    "of ID NAME.");
    if (lines_.size() == 1 && ids.last > ids.first) split_only_line();
    const std::uint64_t wanted = ids.last + (ids.first == 0 ? 1 : 0);
    if (lines_.size() > wanted && names_the_list(lines_[0].text)) lines_.erase(lines_.begin());
    if (lines_.empty()) return {};
    const std::size_t with_blanks = lines_.back().number;
    const bool blanks_count =
        lines_.size() < wanted && (with_blanks == wanted || texts_.size() - (texts_.back().empty() ? 1 : 0) == wanted);
    const bool has_inner_blanks = with_blanks - lines_[0].number >= lines_.size();
    if (has_inner_blanks && !blanks_count && lines_.size() != wanted)
      refuse(
          lines_[0],
          "the list has blank lines, which may or may not stand for features. Remove them, or write lines of ID NAME");
    const std::uint64_t first = ids.first == 0 && (blanks_count || lines_.size() >= wanted) ? 0 : 1;
    if (!ids.empty() && lines_.size() > wanted) {
      observer.warn(
          fmt::format("{}: {} for the ids {} to {}. The first, {}, names id {}; if it is a title or belongs to another "
                      "id, every name is shifted. To be sure, write lines of ID NAME.",
                      name_, counted(lines_.size(), "name"), first, ids.last, quote(lines_[0].text), first));
    }
    Names names;
    for (std::size_t at = 0; at < lines_.size(); ++at)
      names.emplace(first + (blanks_count ? lines_[at].number - 1 : at), unquoted(lines_[at].text));
    return names;
  }

  std::string name_;
  std::vector<std::string> texts_;
  std::vector<Line> lines_;  ///< those that are not blank
};

}  // namespace

FeatureNames::FeatureNames(const std::string& path, IdRange ids, const Encoding* table, Observer& observer)
    : table_(table), given_(!path.empty() || table != nullptr) {
  if (path.empty()) return;
  if (table != nullptr) throw UsageError("‹feature_names› is for libsvm data, and a table has its own. Leave it out.");
  names_ = NamesFile(path).read(ids, observer);
}

FeatureNames::FeatureNames(const std::string& path, const Model& model, Observer& observer)
    : FeatureNames(path, model.trained_ids, model.encoding.get(), observer) {
  if (path.empty()) {
    if (table_ != nullptr || model.training.find("column_names") == kAbsent) return;
    // Python stores those of a data frame.
    const auto columns = parse_json(model.training).value("column_names", Json());
    for (std::size_t id = 0; columns.is_array() && id < columns.size(); ++id) {
      if (columns[id].is_string()) names_.emplace(id, columns[id]);
    }
    given_ = !names_.empty();
    return;
  }
  const auto unnamed = std::ranges::count_if(model.features, [&](std::uint64_t id) { return !names_.contains(id); });
  const bool may_be_shifted = model.trained_ids.first == 0 && !names_.contains(0);
  if (unnamed == 0 && !may_be_shifted) return;
  observer.warn(fmt::format(
      "‹feature_names› has no name for {}{}",
      counted(static_cast<std::uint64_t>(std::max<std::ptrdiff_t>(unnamed, 1)), "feature"),
      may_be_shifted
          ? ", among them id 0. A plain list that is too short for all ids starts at id 1, so write lines of ID NAME"
          : ""));
}

std::multimap<std::string, std::uint64_t, std::less<>> FeatureNames::ids_by_name() const {
  std::multimap<std::string, std::uint64_t, std::less<>> ids;
  for (const auto& [id, name] : names_) ids.emplace(name, id);
  for (std::uint64_t id = 1; table_ != nullptr && id <= table_->levels.size(); ++id)
    ids.emplace(table_->name_of(id), id);
  return ids;
}

std::string FeatureNames::operator[](std::uint64_t id) const {
  if (table_ != nullptr) return table_->name_of(id);
  const auto found = names_.find(id);
  return found == names_.end() ? "" : found->second;
}

}  // namespace sparsefit
