#include "objective/problem/coordinates.hpp"

#include <cmath>

#include "runtime/parallel.hpp"

namespace sparsefit {
namespace {

/// So few features have no cluster worth keeping.
constexpr std::size_t kFewFeatures = 100;
/// Enough to tame the commonest features, and too little to spread the rare ones.
constexpr double kWideShare = 1e-3;
/// Conjugate gradients mind a spread cluster less than L-BFGS does, so their diagonal takes in so much more.
constexpr double kPreconditionerFactor = 10;

/// A dual point's rounding, 1e-15 of the root of the loss, must be far below an L1 factor, and its square far below
/// an L2 factor. The other losses fall back on a Newton step.
constexpr double kNegligibleL1 = 1e-8;
constexpr double kNegligibleL2 = 1e-13;

/// How much of the loss's curvature the scale takes in. With more features than rows, the Hessian has a large
/// cluster of eigenvalues at l2 that full scaling would spread out, so only a little is blended in.
double curvature_share(const Problem& problem, const Penalty& penalty) {
  const bool is_wide = problem.features() > std::max<std::size_t>(problem.data().total_rows, kFewFeatures);
  return is_wide && !penalty.has_corners() && penalty.l2 > 0 ? kWideShare : 1;
}

Interval limits_of(const Problem& problem, const Penalty& penalty, std::size_t column, std::size_t output) {
  const Interval given = problem.rules().limits(column * problem.outputs() + output);
  const bool is_held = penalty.holds_weights && !problem.rules().is_spared(column);
  return is_held ? Interval{given.clamp(0), given.clamp(0)} : given;
}

/// A power of two as the scale makes a limit exact in both coordinates.
double exact_scale(const Problem& problem, const Penalty& penalty, std::size_t column, double scale) {
  bool excludes_zero = false;
  for (std::size_t k = 0; k < problem.outputs(); ++k)
    excludes_zero = excludes_zero || limits_of(problem, penalty, column, k).clamp(0) != 0;
  if (scale == 0) return excludes_zero ? 1 : 0;
  return limits_of(problem, penalty, column, 0).is_limited() ? std::exp2(std::round(std::log2(scale))) : scale;
}

void add_limits(const Problem& problem, const Penalty& penalty, Coordinates& result) {
  result.lower = Buffer<double>(problem.rows().parameter_count(), -INFINITY);
  result.upper = Buffer<double>(result.lower.size(), INFINITY);
  parallel_elements(problem.features() * problem.outputs(), [&](std::size_t i) {
    const std::size_t column = i / problem.outputs();
    const Interval limits = limits_of(problem, penalty, column, i % problem.outputs());
    const double scale = result.scale[column];
    result.lower[i] = scale > 0 ? limits.lower / scale : 0;
    result.upper[i] = scale > 0 ? limits.upper / scale : 0;
  });
}

std::size_t count_free(const Problem& problem, const Coordinates& at) {
  std::size_t count = 0;
  for (std::size_t j = 0; j < problem.features(); ++j) {
    const bool can_move =
        at.scale[j] > 0 && (at.lower.empty() || at.lower[j * problem.outputs()] < at.upper[j * problem.outputs()]);
    count += can_move && at.l1[j] <= at.negligible_l1 && at.l2[j] <= at.negligible_l2 ? 1 : 0;
  }
  return count;
}

}  // namespace

Coordinates make_coordinates(const Problem& problem, const Penalty& penalty) {
  const std::size_t features = problem.features();
  const bool centred = problem.has_intercept();
  Coordinates result{Buffer<double>(features + 1), Buffer<double>::zeros(features + 1),
                     Buffer<double>::zeros(features + 1), Buffer<double>::zeros(features + 1)};
  const double curvature = problem.targets().null_curvature;
  const double share = curvature_share(problem, penalty);
  result.curvature_share = smaller(kPreconditionerFactor * share, 1);
  const double blended = curvature * share;
  result.column_norm = 1 / std::sqrt(blended);
  parallel_elements(features, [&](std::size_t column) {
    const double unit = problem.penalty_unit(column);
    const TermPenalty factors = problem.rules().factors(column);
    const double ridge = smaller(penalty.l2 * factors.l2, kVast) * unit * unit;
    const double diagonal = (factors.l2 > 0 ? blended : curvature) * problem.square(column) + ridge;
    const double ideal = diagonal > 0 ? 1 / std::sqrt(diagonal) : 0;
    const double scale = result.scale[column] =
        penalty.has_limits ? exact_scale(problem, penalty, column, ideal) : ideal;
    if (centred) result.centre[column] = problem.moments(column).mean;
    if (scale == 0) return;
    if (penalty.l1 > 0 && factors.l1 > 0)
      result.l1[column] = std::clamp(penalty.l1 * factors.l1 * unit * scale, kTiniest, kVast);
    if (penalty.l2 > 0 && factors.l2 > 0)
      result.l2[column] = larger(ridge / diagonal * (scale / ideal) * (scale / ideal), kTiniest);
  });
  // The features' diagonal runs from 1 to 1 / share; the intercept goes in the middle.
  result.scale[features] = centred ? 1 / std::sqrt(curvature * std::sqrt(share)) : 0;
  if (penalty.has_limits) add_limits(problem, penalty, result);
  if (problem.rows().traits().is_piecewise) {
    result.negligible_l1 = kNegligibleL1 * std::sqrt(problem.targets().null_value);
    result.negligible_l2 = kNegligibleL2;
  }
  if (penalty.is_none() || penalty.spares_features || result.negligible_l2 > 0)
    result.free_features = count_free(problem, result);
  return result;
}

}  // namespace sparsefit
