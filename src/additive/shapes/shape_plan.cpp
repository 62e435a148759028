#include "additive/shapes/shape_plan.hpp"

#include <fmt/format.h>

#include <set>

#include "additive/shapes/knots.hpp"
#include "base/error.hpp"
#include "base/option_marks.hpp"
#include "base/text.hpp"
#include "design/products/products.hpp"
#include "io/table/column_names.hpp"
#include "runtime/parallel.hpp"
#include "terms/shapes/shape_term.hpp"

namespace sparsefit {
namespace {

/// A pair takes the commonest levels of a field, unless that has too many in all.
constexpr std::size_t kMostPairLevels = 32;
constexpr std::size_t kLargestPairField = 200;

struct Resolution {
  std::size_t curve, pair, ramps = 32;
};

/// Learnt penalties keep what the rows cannot tell smooth, and cost little per knot. Other fits store each function.
Resolution resolution_for(double rows, bool learns) {
  const auto pieces = [](double wanted, double fewest, double most) {
    return static_cast<std::size_t>(std::clamp(wanted, fewest, most));
  };
  return {pieces(std::sqrt(rows) / 2, learns ? 48 : 20, learns ? 96 : 20),
          pieces(0.8 * std::cbrt(rows), 4, learns ? 16 : 4)};
}

/// What is asked of one column.
struct Wish {
  bool has_curve = false;
  bool has_pairs = true;
  int direction = 0;
};

std::vector<std::size_t> columns_named(const Encoding& encoding, const std::vector<std::string>& list,
                                       std::string_view key) {
  std::vector<std::string> all;
  std::ranges::transform(encoding.columns, std::back_inserter(all), &Column::name);
  const ColumnNames names(all);
  std::vector<std::size_t> found;
  for (const std::string& name : names.rejoin(list)) {
    if (key == "smooth" && folded(name) == "all") continue;
    const auto index = names.find(name);
    if (!index)
      throw UsageError(fmt::format("{}: there is no column {}. {}", marked(key), quote(name), names.advise_on(name)));
    if (!has_values(encoding.columns[*index].role))
      throw UsageError(
          fmt::format("{}: the column {} is not used as a number or a date. Pass it to ‹numeric›, or leave it out.",
                      marked(key), quote(name)));
    found.push_back(*index);
  }
  return found;
}

std::vector<Wish> gather_wishes(const Encoding& encoding, const FitOptions& options) {
  const ShapeOptions& asked = options.shapes;
  std::vector<Wish> wishes(encoding.columns.size(), {std::ranges::count(asked.smooth, "all", folded) > 0});
  // A curve has no one weight that a factor or a limit could apply to.
  std::set<std::size_t> ruled;
  const auto note_rule = [&](std::uint64_t id, bool is_limit) {
    if (id == 0 || id > encoding.plain_features()) return;
    const Term term(encoding, encoding.term_of(id));
    if (is_limit) wishes[term.column].has_pairs = false;
    if (id != term.begin + 1 || term.has_partner()) return;
    wishes[term.column].has_curve = false;
    ruled.insert(term.column);
  };
  for (const auto& entry : options.rules.factors) note_rule(entry.first, false);
  for (const auto& entry : options.rules.limits) note_rule(entry.first, true);

  for (const auto& [key, list, direction] : {std::tuple("smooth", &asked.smooth, 0),
                                             {"increasing", &asked.increasing, 1},
                                             {"decreasing", &asked.decreasing, -1}}) {
    for (const std::size_t column : columns_named(encoding, *list, key)) {
      const std::string name = quote(encoding.columns[column].name);
      if (ruled.contains(column))
        throw UsageError(
            fmt::format("{}: the column {} has a limit or a penalty factor, which a curve cannot have. Keep one.",
                        marked(key), name));
      if (wishes[column].direction * direction < 0)
        throw UsageError(fmt::format("‹increasing› and ‹decreasing› both name the column {}. Keep one.", name));
      wishes[column] = {true, direction == 0, direction};
    }
  }
  for (const TableTerm& term : encoding.terms) {
    if (term.kind == TermKind::cross && (wishes[term.column].direction != 0 || wishes[term.partner].direction != 0))
      throw UsageError("a monotone column cannot be in a ‹cross›, which could turn its effect around. Keep one.");
  }
  return wishes;
}

std::vector<Shape> shapes_of_prior(const Dataset& data, const Encoding& encoding, const FitOptions& options) {
  std::vector<std::vector<ShapeAxis>> axes;
  std::map<std::size_t, int> directions;
  for (const TableTerm& term : encoding.terms) {
    if (term.is_shape()) axes.push_back(term.axes);
    if (term.kind == TermKind::curve) directions[term.column] = term.axes[0].direction;
  }
  const ShapeOptions& asked = options.shapes;
  for (const auto& [key, list, direction] : {std::tuple("smooth", &asked.smooth, 0),
                                             {"increasing", &asked.increasing, 1},
                                             {"decreasing", &asked.decreasing, -1}}) {
    for (const std::size_t column : columns_named(encoding, *list, key)) {
      if (directions.contains(column) && (direction == 0 || directions[column] == direction)) continue;
      throw UsageError(
          fmt::format("{}: the prior has no such curve for {}, and an update keeps its terms. Leave it out, or train "
                      "without ‹prior›.",
                      marked(key), quote(encoding.columns[column].name)));
    }
  }
  return place_shapes(data, encoding, axes);
}

/// The fields whose levels may take part in pairs.
std::vector<ShapeAxis> level_axes(const Dataset& data, const Encoding& encoding, std::span<const Wish> wishes,
                                  std::span<const double> weights) {
  auto masses = Buffer<double>::zeros(data.matrix.columns);
  Products(data.matrix, 1).backward(weights.data(), false, masses.data());
  std::vector<ShapeAxis> axes;
  for (const TermColumns& part : data.matrix.terms()) {
    const Term term(encoding, part.term);
    if (!part.is_field || term.has_partner() || !wishes[term.column].has_pairs) continue;
    std::vector<std::uint32_t> columns;
    std::ranges::copy_if(part.columns, std::back_inserter(columns),
                         [&](std::uint32_t column) { return masses[column] > 0; });
    if (columns.size() < 2 || columns.size() > kLargestPairField) continue;
    const auto id_of = [&](std::uint32_t column) { return data.features.ids[column]; };
    std::ranges::stable_sort(columns, std::greater<>(), [&](std::uint32_t column) { return masses[column]; });
    columns.resize(std::min(columns.size(), kMostPairLevels));
    std::ranges::sort(columns, {}, id_of);
    ShapeAxis& axis = axes.emplace_back(ShapeAxis{term.column});
    for (const std::uint32_t column : columns) axis.levels.emplace_back(encoding.levels[id_of(column) - 1]);
  }
  return axes;
}

}  // namespace

ShapePlan plan_shapes(const Dataset& data, const Encoding& encoding, const FitOptions& options, Observer& observer) {
  if (options.rules.prior) {
    if (options.shapes.any()) observer.note("an update keeps the prior's curves and pairs, and adds none");
    return {shapes_of_prior(data, encoding, options), {}};
  }
  const std::vector<Wish> wishes = gather_wishes(encoding, options);
  const bool wants_pairs = options.shapes.pairs > 0;
  const Buffer<double> ones(data.weights.empty() ? data.matrix.rows : 0, 1);
  const std::span<const double> weights = data.weights.empty() ? ones : data.weights;
  const Resolution pieces =
      resolution_for(static_cast<double>(std::ranges::count_if(weights, [](double weight) { return weight > 0; })),
                     options.learns_penalties);

  std::vector<ShapeAxis> axes = wants_pairs ? level_axes(data, encoding, wishes, weights) : std::vector<ShapeAxis>();
  for (const Term& term : terms_of(encoding)) {
    const Wish& wish = wishes[term.column];
    if ((term.kind == TermKind::number || term.kind == TermKind::date) &&
        (wish.has_curve || (wants_pairs && wish.has_pairs)))
      axes.push_back({term.column});
  }
  std::ranges::stable_sort(axes, {},
                           [](const ShapeAxis& axis) { return std::pair(axis.column, !axis.levels.empty()); });
  std::vector<Buffer<double>> values = read_axes(data, encoding, axes);

  ShapePlan plan{std::vector<Shape>(axes.size()), {axes.size(), nullptr}};
  parallel_tasks(axes.size(), 32 * axes.size() * weights.size(), [&](std::size_t at) {
    const Buffer<double> own = std::move(values[at]);
    const auto place = [&](ShapeAxis axis, bool is_of_pair) {
      return std::make_shared<const PlacedAxis>(std::move(axis), is_of_pair, own, weights);
    };
    if (!axes[at].levels.empty()) {
      plan.pair_axes[at] = place(axes[at], true);
      return;
    }
    const std::size_t column = axes[at].column;
    const auto [has_curve, has_pairs, direction] = wishes[column];
    const ValueSpread spread(own, weights);
    if (!spread.varies()) return;
    if (wants_pairs && has_pairs) plan.pair_axes[at] = place({column, spread.knots(pieces.pair)}, true);
    if (has_curve && (spread.suits_a_curve() || direction != 0))
      plan.shapes[at].along =
          place({column,
                 spread.extended_knots(direction == 0 ? pieces.curve : std::min(pieces.curve, pieces.ramps)),
                 {},
                 {},
                 direction},
                false);
  });
  std::erase(plan.pair_axes, nullptr);
  std::erase_if(plan.shapes, [](const Shape& shape) { return !shape.along; });
  return plan;
}

}  // namespace sparsefit
