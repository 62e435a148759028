#include "fit/diagnosis/dependent_columns.hpp"

#include "base/random.hpp"
#include "fit/diagnosis/moved_weights.hpp"
#include "fit/diagnosis/row_span.hpp"
#include "objective/systems/dense_dependencies.hpp"

namespace sparsefit {
namespace {

/// A dependency keeps a part of about 1 of a random probe. With less left of it there is none, and a column whose entry
/// changes by less takes no part in one.
constexpr double kVanishedProbe = 1e-4;
constexpr double kLeastProbePart = 1e-8;

/// A pivoted QR of this size takes about half a second. It costs tall data fewer passes than a projection would,
/// and finds dependencies between columns whose sizes differ more.
constexpr std::size_t kMostFactoredFeatures = 1000;
/// The columns that take part in some dependency: those where a random vector differs from its projection. Any units
/// show that, so this takes the solvers', which need the fewest passes. With more columns than rows, it takes all.
/// Otherwise `unseen` gets that difference, per column.
std::optional<std::vector<RowSpan::Column>> dependent_columns(Objective& objective, const Coordinates& coordinates,
                                                              Buffer<double>& unseen) {
  std::vector<RowSpan::Column> columns;
  Buffer<double> probe;
  auto random = random_stream(0, 0);
  for (std::uint32_t j = 0; j < objective.problem().features(); ++j) {
    if (coordinates.scale[j] == 0) continue;
    columns.push_back({j, coordinates.scale[j]});
    probe.push_back(0x1p-63 * static_cast<double>(random()) - 1);
  }
  if (columns.empty() || columns.size() > objective.problem().data().total_rows) return columns;
  const auto seen = RowSpan(objective, columns).project(probe, kVanishedProbe);
  if (!seen) return std::nullopt;
  std::vector<RowSpan::Column> dependent;
  unseen = Buffer<double>::zeros(objective.problem().features());
  for (std::size_t at = 0; at < columns.size(); ++at) {
    unseen[columns[at].index] = probe[at] - (*seen)[at];
    if (std::fabs(probe[at] - (*seen)[at]) > kLeastProbePart) dependent.push_back(columns[at]);
  }
  return dependent;
}

/// A table's usual dependency is that a field's levels add up to the intercept. If those explain all that the rows do
/// not see of the probe, the shortest weights have the mean 0 in each such field. False if there are others.
bool centre_fields(const Problem& problem, const Coordinates& coordinates, Buffer<double> unseen,
                   MovedWeights& weights) {
  std::vector<std::span<const std::uint32_t>> fields;
  for (const TermColumns& part : problem.data().matrix.terms()) {
    const auto is_fixed = [&](std::uint32_t j) { return coordinates.scale[j] == 0; };
    if (!part.is_field || std::ranges::any_of(part.columns, is_fixed)) continue;
    double along = 0;
    double square = 0;
    for (const std::uint32_t j : part.columns) {
      along += unseen[j] / coordinates.scale[j];
      square += 1 / (coordinates.scale[j] * coordinates.scale[j]);
    }
    if (std::fabs(along) < kVanishedProbe * std::sqrt(square)) continue;
    for (const std::uint32_t j : part.columns) unseen[j] -= along / square / coordinates.scale[j];
    fields.push_back(part.columns);
  }
  if (fields.empty() || std::ranges::any_of(unseen, [](double part) { return std::fabs(part) > kLeastProbePart; }))
    return false;
  for (const std::span<const std::uint32_t> field : fields) {
    for (std::size_t k = 0; k < problem.outputs(); ++k) {
      double sum = 0;
      double total = 0;
      for (const std::uint32_t j : field) {
        sum += weights.at(j, k) * problem.penalty_unit(j) * problem.penalty_unit(j);
        total += problem.penalty_unit(j) * problem.penalty_unit(j);
      }
      for (const std::uint32_t j : field) weights.set(j, k, weights.at(j, k) - sum / total);
    }
  }
  return true;
}

/// Projects the weights of those columns on the span of the rows. False if that does not settle.
bool shorten_by_projection(Objective& objective, const Coordinates& coordinates, MovedWeights& weights) {
  const Problem& problem = objective.problem();
  Buffer<double> unseen;
  auto columns = dependent_columns(objective, coordinates, unseen);
  if (!columns || columns->empty()) return columns.has_value();
  if (!unseen.empty() && problem.has_intercept() && centre_fields(problem, coordinates, std::move(unseen), weights))
    return true;
  for (RowSpan::Column& column : *columns) column.factor = 1 / problem.penalty_unit(column.index);
  RowSpan span(objective, *columns);
  for (std::size_t k = 0; k < problem.outputs(); ++k) {
    Buffer<double> own;
    for (const auto [j, factor] : *columns) own.push_back(weights.at(j, k) / factor);
    const auto shortest = span.project(own);
    if (!shortest) return false;
    for (std::size_t at = 0; at < own.size(); ++at)
      weights.set((*columns)[at].index, k, (*shortest)[at] * (*columns)[at].factor);
  }
  return true;
}

}  // namespace

void shorten_weights(const SolverContext& context, double allowance, Observer& observer) {
  Objective& objective = context.objective;
  const Problem& problem = objective.problem();
  if (problem.features() < 2) return;
  const Coordinates coordinates = make_coordinates(problem, objective.penalty());
  MovedWeights weights(context);
  bool is_settled = true;
  if (problem.features() <= kMostFactoredFeatures) {
    shorten_by_basis(objective, coordinates, std::bind_front(&MovedWeights::at, &weights),
                     std::bind_front(&MovedWeights::set, &weights));
  } else {
    is_settled = shorten_by_projection(objective, coordinates, weights);
  }
  if (is_settled && !weights.has_moved()) return;
  if (is_settled && weights.adopt(allowance)) {
    observer.note(
        std::string("some features depend linearly on others; of the many optima, these weights have the least norm") +
        (problem.is_standardized() ? " in standardized units" : ""));
    return;
  }
  observer.warn(
      "some features depend linearly on others, or nearly so, and these weights need not be the shortest that fit as "
      "well. For unique weights, add a small penalty, such as ‹C› 1e4.");
}

}  // namespace sparsefit
