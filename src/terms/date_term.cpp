// A date is a number of days from the training mean. After that number's levels come those of its cycles, each of which
// starts with a NUL, as no word does.
#include <fmt/format.h>

#include <algorithm>

#include "cells/date_cell.hpp"
#include "terms/expressions/expression.hpp"
#include "terms/feature_writer.hpp"
#include "terms/level_index.hpp"
#include "terms/number_term.hpp"

namespace sparsefit {
namespace {

namespace calendar = std::chrono;

/// Counts whole periods, and gives their place in a cycle of this length.
Expression::Value express_place(Expression& out, Expression::Value value, double period, double start, double length) {
  using enum NodeKind;
  constexpr double kCyclesBefore = 1e7;  // make the count positive
  const Expression::Value count = out.apply(floor, {out.with(divide, value, period)});
  return out.with(remainder, out.with(add, count, start + kCyclesBefore * length), length);
}

/// With years from March, 400 years, 4 years and 5 months each have a fixed number of days.
Expression::Value express_month(Expression& out, Expression::Value seconds) {
  using enum NodeKind;
  constexpr double kDaysBefore1970 = 719'468;
  Expression::Value day = express_place(out, seconds, kSecondsPerDay, kDaysBefore1970, 146'097);
  for (const double days_in_four : {146'097, 1461}) {  // gives the day of the century, and then that of the year
    const Expression::Value quarters = out.with(remainder, out.with(add, out.with(multiply, day, 4), 3), days_in_four);
    day = out.apply(floor, {out.with(divide, quarters, 4)});
  }
  return express_place(out, out.with(add, out.with(multiply, day, 5), 2), 153, 2, 12);
}

struct Cycle {
  std::string_view name;
  std::size_t length;
  /// The whole steps since some start of the cycle.
  std::int64_t (*steps)(double seconds);
  std::string (*spell)(std::size_t place);
  Expression::Value (*express)(Expression& out, Expression::Value seconds);  ///< as place_of

  [[nodiscard]] std::size_t place_of(double seconds) const {
    const auto whole = static_cast<std::int64_t>(length);
    return static_cast<std::size_t>((steps(seconds) % whole + whole) % whole);
  }
  [[nodiscard]] std::string level(std::size_t place) const { return fmt::format("{}{}={}", '\0', name, spell(place)); }
};

constexpr std::array kCycles{
    Cycle{"month", 12,
          [](double seconds) -> std::int64_t {
            const calendar::year_month_day date(day_of(seconds));
            return std::int64_t{12} * static_cast<int>(date.year()) + static_cast<unsigned>(date.month()) - 1;
          },
          [](std::size_t place) { return std::to_string(place + 1); }, express_month},
    Cycle{
        "weekday", 7,
        [](double seconds) -> std::int64_t { return day_of(seconds).time_since_epoch().count() + 3; },  // from Thursday
        [](std::size_t place) {
          return std::string(std::array{"Mon", "Tue", "Wed", "Thu", "Fri", "Sat", "Sun"}[place]);
        },
        [](Expression& out, Expression::Value seconds) { return express_place(out, seconds, kSecondsPerDay, 3, 7); }},
    Cycle{"hour", 24, [](double seconds) { return static_cast<std::int64_t>(std::floor(seconds / 3600)); },
          [](std::size_t place) { return std::to_string(place); },
          [](Expression& out, Expression::Value seconds) { return express_place(out, seconds, 3600, 0, 24); }}};
constexpr std::size_t kLongestCycle = 24;

/// Not a feature: it tells that the dates are more than months, which have no weekdays.
constexpr std::string_view kWithinMonth("\0", 1);

bool is_within_month(double seconds) {
  const auto is_first = [](double time) { return calendar::year_month_day(day_of(time)).day() == calendar::day(1); };
  return !std::isnan(seconds) && !is_first(seconds) && !is_first(seconds + kSecondsPerDay);
}

bool is_of_cycle(std::string_view level) { return level.starts_with('\0'); }

/// Where the levels of its cycles start.
std::size_t first_of_cycles(const Term& term) {
  std::size_t at = term.begin;
  while (at < term.end && !is_of_cycle(term.encoding.levels[at])) ++at;
  return at;
}

class DateRules final : public NumberRules {
 public:
  [[nodiscard]] bool is_valid(const Term& term) const override {
    return term.own().role == Role::date && term.size() > 0 && term.encoding.levels[term.begin].empty() &&
           is_in_calendar(term.own().mean * kSecondsPerDay);
  }

  void observe(const Term& term, const Batch& batch, Observations& found) const override {
    NumberRules::observe(term, batch, found);
    const LevelKey key(term);
    if (std::ranges::any_of(batch.columns[term.column].values, is_within_month))
      found.add(term, key(kWithinMonth), kWithinMonth, 0);
    for (const Cycle& cycle : kCycles) {
      std::array<std::size_t, kLongestCycle> rows{};
      for (const double seconds : batch.columns[term.column].values) {
        if (!std::isnan(seconds)) ++rows[cycle.place_of(seconds)];
      }
      for (std::size_t place = 0; place < cycle.length; ++place) {
        if (rows[place] > 0) found.add(term, key(cycle.level(place)), cycle.level(place), 0, rows[place]);
      }
    }
  }

  void settle(const Term& term, Findings& findings) const override {
    using Level = Findings::Level;
    std::vector<Level> kept;
    const bool are_months = std::ranges::count(findings.levels, kWithinMonth, &Level::text) == 0;
    for (const Cycle& cycle : kCycles) {
      if (are_months && cycle.name == "weekday" && !findings.has_prior) continue;
      std::vector<Level> own;
      for (std::size_t place = 0; place < cycle.length; ++place) {
        const auto found = std::ranges::find(findings.levels, cycle.level(place), &Level::text);
        if (found != findings.levels.end()) own.push_back(*found);
      }
      const auto is_old = [](const Level& level) { return level.in_prior != Findings::kNew; };
      const bool is_kept = findings.has_prior
                               ? std::ranges::any_of(own, is_old)
                               : own.size() > 1 && std::cmp_greater_equal(cycle.steps(findings.moments.highest) -
                                                                              cycle.steps(findings.moments.lowest) + 1,
                                                                          2 * cycle.length);
      if (is_kept) kept.insert(kept.end(), own.begin(), own.end());
    }
    std::erase_if(findings.levels, [](const Level& level) { return is_of_cycle(level.text); });
    NumberRules::settle(term, findings);
    findings.levels.insert(findings.levels.end(), kept.begin(), kept.end());
  }

  Gaps encode(const Term& term, const Batch& batch, const LevelIndex& index, FeatureWriter& out) const override {
    const Gaps gaps = NumberRules::encode(term, batch, index, out);
    const Buffer<double>& values = batch.columns[term.column].values;
    for (const Cycle& cycle : kCycles) {
      std::array<std::optional<std::uint32_t>, kLongestCycle> numbers;
      const std::span entries = out.add_band();
      for (std::size_t row = 0; row < batch.rows; ++row) {
        entries[row] = {};
        if (std::isnan(values[row])) continue;
        const std::size_t place = cycle.place_of(values[row]);
        if (!numbers[place]) numbers[place] = index.find_exact(term, cycle.level(place));
        if (*numbers[place] != IdTable::kAbsent) entries[row] = {*numbers[place], 1};
      }
    }
    return gaps;
  }

  bool express(const Term& term, Expression& out) const override {
    const Expression::Value seconds = express_value(term, first_of_cycles(term), out);
    for (const Cycle& cycle : kCycles) {
      std::vector<std::uint64_t> ids(cycle.length + 1, Expression::Part::kNoFeature);
      bool is_used = false;
      for (std::size_t at = term.begin; at < term.end; ++at) {
        for (std::size_t place = 0; place < cycle.length; ++place) {
          if (term.encoding.levels[at] != cycle.level(place)) continue;
          ids[place] = at + 1;
          is_used = true;
        }
      }
      if (!is_used) continue;
      const auto place = out.with(NodeKind::fill, cycle.express(out, seconds), static_cast<double>(cycle.length));
      out.parts.push_back({place, std::nullopt, std::move(ids)});
    }
    return true;
  }

  [[nodiscard]] std::optional<std::string_view> field_of(std::string_view level) const override {
    return is_of_cycle(level) ? std::optional(level.substr(0, level.find('='))) : std::nullopt;
  }

  [[nodiscard]] std::string name_of(const Term& term, std::string_view level) const override {
    return is_of_cycle(level) ? fmt::format("{}:{}", column_part(term.own()), level.substr(1))
                              : NumberRules::name_of(term, level);
  }

  [[nodiscard]] std::string describe(const Term& term) const override {
    const std::size_t end = first_of_cycles(term);
    const Convention order = term.own().format.convention;
    std::string text = order >= kDayFirst && order <= kYearFirst ? fmt::format("{}, ", kConventionNames[order]) : "";
    text += "a trend from " + spell_date(std::floor(term.own().mean) * kSecondsPerDay);
    for (const Cycle& cycle : kCycles) {
      for (std::size_t at = end; at < term.end; ++at) {
        if (!term.encoding.levels[at].substr(1).starts_with(cycle.name)) continue;
        text += fmt::format(", {}", cycle.name);
        break;
      }
    }
    return text + describe_gaps(term, end);
  }

 private:
  [[nodiscard]] Scale scale_of(const Term& term) const override { return {kSecondsPerDay, term.own().mean}; }
};

}  // namespace

const TermRules& date_rules() {
  static const DateRules rules;
  return rules;
}

}  // namespace sparsefit
