#include "fit/diagnosis/twin_columns.hpp"

#include "base/random.hpp"
#include "design/products/products.hpp"
#include "fit/diagnosis/moved_weights.hpp"
#include "runtime/parallel.hpp"

namespace sparsefit {
namespace {

/// Twins' signatures agree to this share. Those of other columns do so by a like chance, so each is taken twice.
constexpr double kTwinTolerance = 1e-10;
/// A weight is rounding if the square of its effect on the margins is below this share of F₀.
constexpr double kRoundingEffect = 1e-20;

/// A penalised column that has a weight, or may get one.
struct UsedColumn {
  std::uint32_t index;
  double size;           ///< its root mean square, about its mean if there is an intercept
  double signature = 0;  ///< a random sum of its entries, likewise, over its size; twins have the same, up to the sign
};
using Twins = std::vector<UsedColumn>;

/// Per column, the sum of its centred entries times a random number per row.
Buffer<double> random_sums(Objective& objective, int use) {
  const Problem& problem = objective.problem();
  const TrainingRows& rows = problem.rows();
  auto random = random_stream(use, problem.data().first_row);
  auto factors = Buffer<double>::in(rows.matrix.spill, rows.matrix.rows);
  auto sums = Buffer<double>::zeros(problem.features() + 1);
  CompensatedSum total;
  for (std::size_t row = 0; row < factors.size(); ++row)
    total.add(factors[row] = rows.weights[row] > 0 ? 0x1p-63 * static_cast<double>(random()) - 1 : 0);
  Products(rows.matrix, 1).backward(factors.data(), false, sums.data());
  sums[problem.features()] = problem.has_intercept() ? total.value() : 0;
  objective.cluster().sum(sums);
  objective.count_passes(0.5 / static_cast<double>(problem.outputs()));
  for (std::size_t j = 0; j < problem.features(); ++j) sums[j] -= problem.moments(j).mean * sums[problem.features()];
  return sums;
}

/// Splits the groups by their signatures, and drops the columns that are left alone.
std::vector<Twins> split_by_signature(std::vector<Twins> groups, ConstSpan sums) {
  const auto magnitude = [](const UsedColumn& column) { return std::fabs(column.signature); };
  const auto are_apart = [&](const UsedColumn& low, const UsedColumn& high) {
    return magnitude(high) - magnitude(low) > kTwinTolerance * magnitude(high);
  };
  std::vector<Twins> parts;
  for (Twins& group : groups) {
    for (UsedColumn& column : group) column.signature = sums[column.index] / column.size;
    std::ranges::sort(group, {}, magnitude);
    for (auto first = group.begin(); first != group.end();) {
      const auto end = std::ranges::next(std::adjacent_find(first, group.end(), are_apart), 1, group.end());
      if (end - first > 1) parts.emplace_back(first, end);
      first = end;
    }
  }
  return parts;
}

/// The used columns, and those without a weight that have the signature of one. A solver uses whichever it meets first.
Twins with_idle_twins(const Problem& problem, const Twins& used, ConstSpan sums) {
  std::vector<double> known;
  for (const UsedColumn& column : used) known.push_back(std::fabs(sums[column.index] / column.size));
  std::ranges::sort(known);
  Buffer<std::uint8_t> is_alike(problem.features());
  parallel_elements(is_alike.size(), [&](std::size_t j) {
    const double own = std::fabs(sums[j] / std::sqrt(problem.square(j)));
    const auto next = std::ranges::lower_bound(known, own * (1 - kTwinTolerance));
    is_alike[j] = next != known.end() && *next <= own * (1 + kTwinTolerance) ? 1 : 0;
  });
  Twins all;
  for (std::uint32_t j = 0; j < is_alike.size(); ++j) {
    if (is_alike[j] != 0 && problem.lasso_unit(j) > 0) all.push_back({j, std::sqrt(problem.square(j))});
  }
  return all;
}

/// Moves each twin's effect to the one that pays the least for it or, of equals, to the rarest.
void merge_twins(const Problem& problem, Twins twins, MovedWeights& weights) {
  const auto price = [&](const UsedColumn& column) { return problem.lasso_unit(column.index) / column.size; };
  const auto rank = [&, least = price(std::ranges::min(twins, {}, price))](const UsedColumn& column) {
    return std::tuple(price(column) > least * (1 + kTwinTolerance), problem.occurrences(column.index),
                      problem.data().features.ids[column.index]);
  };
  std::ranges::sort(twins, {}, rank);
  const UsedColumn& heir = twins.front();
  for (std::size_t k = 0; k < problem.outputs(); ++k) {
    const auto allows = [&](const UsedColumn& column, double weight) {
      return problem.rules().limits(column.index * problem.outputs() + k).clamp(weight) == weight;
    };
    for (const UsedColumn& twin : std::span(twins).subspan(1)) {
      const double ratio = std::copysign(twin.size / heir.size, twin.signature * heir.signature);
      const double sum = weights.at(heir.index, k) + ratio * weights.at(twin.index, k);
      if (!allows(heir, sum) || !allows(twin, 0)) continue;
      weights.set(heir.index, k, sum);
      weights.set(twin.index, k, 0);
    }
  }
}

}  // namespace

void thin_out_weights(const SolverContext& context, double allowance) {
  Objective& objective = context.objective;
  const Problem& problem = objective.problem();
  MovedWeights weights(context);
  std::vector<UsedColumn> used;
  for (std::uint32_t j = 0; j < problem.features(); ++j) {
    bool has_weight = false;
    for (std::size_t k = 0; k < problem.outputs(); ++k) has_weight = has_weight || weights.at(j, k) != 0;
    if (has_weight && problem.square(j) > 0 && problem.lasso_unit(j) > 0)
      used.push_back({j, std::sqrt(problem.square(j))});
  }
  std::vector<Twins> groups;
  if (objective.penalty().l2 == 0 && !used.empty()) {
    const Buffer<double> sums = random_sums(objective, 0);
    groups = split_by_signature({with_idle_twins(problem, used, sums)}, sums);
  }
  if (!groups.empty()) groups = split_by_signature(std::move(groups), random_sums(objective, 1));
  for (Twins& twins : groups) merge_twins(problem, std::move(twins), weights);

  const Targets& targets = problem.targets();
  const double least_effect = std::sqrt(kRoundingEffect * targets.null_value / targets.null_curvature);
  for (const UsedColumn& column : used) {
    for (std::size_t k = 0; k < problem.outputs(); ++k) {
      if (std::fabs(weights.at(column.index, k)) * column.size < least_effect)
        weights.set(column.index, k, problem.rules().limits(column.index * problem.outputs() + k).clamp(0));
    }
  }
  if (weights.has_moved()) weights.adopt(allowance);
}

}  // namespace sparsefit
