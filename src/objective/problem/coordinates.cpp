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

/// How much of the loss's curvature the scale takes in. With more features than rows, the Hessian has a large
/// cluster of eigenvalues at l2 that full scaling would spread out, so only a little is blended in.
double curvature_share(const Problem& problem, const Penalty& penalty) {
  const bool is_wide = problem.features() > std::max<std::size_t>(problem.data().total_rows, kFewFeatures);
  return is_wide && penalty.l1 == 0 && penalty.l2 > 0 ? kWideShare : 1;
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
    const ColumnMoments& moments = problem.moments(column);
    const double unit = problem.penalty_unit(column);
    const double ridge = penalty.l2 * unit * unit;
    const double diagonal = blended * (centred ? moments.variance : moments.mean_square()) + ridge;
    const double scale = diagonal > 0 ? 1 / std::sqrt(diagonal) : 0;
    result.scale[column] = scale;
    if (centred) result.centre[column] = moments.mean;
    if (penalty.l1 > 0) result.l1[column] = smaller(penalty.l1 * unit * scale, kVast);
    if (ridge > 0) result.l2[column] = ridge / diagonal;
  });
  // The features' diagonal runs from 1 to 1 / share; the intercept goes in the middle.
  result.scale[features] = centred ? 1 / std::sqrt(curvature * std::sqrt(share)) : 0;
  return result;
}

}  // namespace sparsefit
