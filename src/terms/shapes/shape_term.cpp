#include "terms/shapes/shape_term.hpp"

#include <fmt/format.h>

#include <set>

#include "base/text.hpp"
#include "cells/date_cell.hpp"
#include "terms/shapes/shape_expression.hpp"

namespace sparsefit {
namespace {

/// A date's cycle has levels such as "\0weekday=Mon".
bool has_cycle(const Encoding& encoding, const ShapeAxis& axis) {
  return !axis.levels.empty() && encoding.columns[axis.column].role == Role::date;
}

std::string name_place(const Encoding& encoding, const ShapeAxis& axis, std::size_t place) {
  if (axis.levels.empty()) return column_part(encoding.columns[axis.column]) + '@' + spell_place(encoding, axis, place);
  const Term source = *source_of(encoding, axis);
  return source.rules().name_of(source, axis.levels[place]);
}

/// A level is the feature's place within the term. ShapeFeatures writes the entries, from those of the other terms.
class ShapeRules final : public TermRules {
 public:
  [[nodiscard]] bool is_valid(const Term& term) const override { return !term.axes.empty(); }
  void observe(const Term& /*term*/, const Batch& /*batch*/, Observations& /*found*/) const override {}
  void settle(const Term& /*term*/, Findings& /*findings*/) const override {}
  Gaps encode(const Term& /*term*/, const Batch& /*batch*/, const LevelIndex& /*index*/,
              FeatureWriter& /*out*/) const override {
    return {};
  }

  bool express(const Term& term, Expression& out) const override { return express_shape(term, out); }

  [[nodiscard]] std::string name_of(const Term& term, std::string_view level) const override {
    const std::size_t place = parse_id(level).value_or(0);
    const ShapeAxis& last = term.axes.back();
    return (term.has_partner() ? name_place(term.encoding, term.axes[0], place / last.size()) + '*' : "") +
           name_place(term.encoding, last, place % last.size());
  }

  [[nodiscard]] std::string describe(const Term& term) const override {
    if (term.has_partner()) return fmt::format("a grid of {} × {}", term.axes[0].size(), term.axes[1].size());
    const int direction = term.axes[0].direction;
    return fmt::format("a {}curve with {}", direction == 0 ? "" : (direction > 0 ? "rising " : "falling "),
                       counted(term.size(), "knot"));
  }
};

}  // namespace

const TermRules& shape_rules() {
  static const ShapeRules rules;
  return rules;
}

std::optional<Term> source_of(const Encoding& encoding, const ShapeAxis& axis) {
  // A column's own term is the first that names it.
  const auto found = std::ranges::find(encoding.terms, axis.column, &TableTerm::column);
  if (found == encoding.terms.end() ||
      (found->kind != TermKind::date && found->kind != (axis.levels.empty() ? TermKind::number : TermKind::category)))
    return std::nullopt;
  return Term(encoding, static_cast<std::size_t>(found - encoding.terms.begin()));
}

std::uint64_t last_gap_of(const Term& source) {
  std::size_t end = source.begin + 1;
  while (end < source.end && !source.rules().field_of(source.encoding.levels[end])) ++end;
  return end;
}

bool is_valid_axis(const Encoding& encoding, const ShapeAxis& axis) {
  const Column& column = encoding.columns[axis.column];
  const auto is_knot = [&](double knot) {
    return column.role == Role::date ? is_in_calendar((column.mean + knot) * kSecondsPerDay) : std::fabs(knot) < kVast;
  };
  const auto is_of_cycle = [](const std::string& level) { return level.starts_with('\0'); };
  return source_of(encoding, axis) && axis.knots.empty() != axis.levels.empty() && axis.size() >= 2 &&
         axis.size() <= ShapeAxis::kMostPlaces && axis.shares.size() == axis.size() && std::abs(axis.direction) <= 1 &&
         std::ranges::all_of(axis.shares, [](double share) { return share >= 0 && share <= 1; }) &&
         std::ranges::all_of(axis.knots, is_knot) &&
         std::ranges::adjacent_find(axis.knots, std::greater_equal<>()) == axis.knots.end() &&
         std::set(axis.levels.begin(), axis.levels.end()).size() == axis.levels.size() &&
         (!has_cycle(encoding, axis) || std::ranges::all_of(axis.levels, is_of_cycle));
}

void append_shape(std::vector<ShapeAxis> axes, Encoding& encoding) {
  const std::vector<double> whole{1};
  std::size_t place = 0;
  for (const double across : axes.size() == 2 ? axes[0].shares : whole) {
    for (const double along : axes.back().shares) {
      encoding.levels.push_back(std::to_string(place++));
      encoding.counts.push_back(encoding.rows * across * along);
    }
  }
  const TermKind kind = axes.size() == 2 ? TermKind::pair : TermKind::curve;
  encoding.terms.push_back({kind, axes.front().column, axes.back().column, encoding.levels.size(), std::move(axes)});
}

std::string title_of(const Encoding& encoding, const ShapeAxis& axis) {
  const std::string& name = encoding.columns[axis.column].name;
  return has_cycle(encoding, axis) ? name + ':' + axis.levels[0].substr(1, axis.levels[0].find('=') - 1) : name;
}

std::string spell_place(const Encoding& encoding, const ShapeAxis& axis, std::size_t place) {
  if (has_cycle(encoding, axis)) return axis.levels[place].substr(axis.levels[place].find('=') + 1);
  if (!axis.levels.empty()) return axis.levels[place];
  const Column& column = encoding.columns[axis.column];
  return column.role == Role::date ? spell_date(std::round((column.mean + axis.knots[place]) * kSecondsPerDay))
                                   : fmt::format("{}", axis.knots[place]);
}

}  // namespace sparsefit
