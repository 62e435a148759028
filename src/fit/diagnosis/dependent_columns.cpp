#include "fit/diagnosis/dependent_columns.hpp"

#include <Eigen/Cholesky>
#include <Eigen/QR>

#include "base/random.hpp"
#include "objective/systems/dense_hessian.hpp"
#include "objective/systems/newton_system.hpp"

namespace sparsefit {
namespace {

/// Each round of the projection gains at least four digits.
constexpr int kRefinements = 3;
/// The search for a flat direction solves so often, each time to this residual or for so many products.
constexpr int kProbeSolves = 3;
constexpr double kProbeResidual = 1e-4;
constexpr std::size_t kProbeProducts = 300;

using Eigen::Index;
using Eigen::MatrixXd;
using Eigen::VectorXd;

/// A pivoted QR of this size takes about half a second.
constexpr std::size_t kMostFactoredFeatures = 1000;
/// Up to this many multiplications, the rank comes from the rows themselves, which doubles its digits.
constexpr double kCheapRowFactor = 1e9;
/// A pivot below this share of the largest is rounding.
constexpr double kRankCutoff = 1e-12;
/// A column that adds less than this share to another takes no part in their dependency.
constexpr double kLeastPart = 1e-10;

/// A square matrix with the same null space as the centred, scaled features.
MatrixXd compress_features(const Objective& objective, const Coordinates& coordinates) {
  const Problem& problem = objective.problem();
  TrainingRows rows = problem.rows();
  rows.loss = Squared();
  rows.outputs = 1;
  const LossCurvature curvature{rows, coordinates, rows.weights, objective.is_due()};
  const auto size = static_cast<Index>(problem.features());
  const bool is_cheap =
      static_cast<double>(problem.data().total_rows) * static_cast<double>(size * size) < kCheapRowFactor;
  return (is_cheap ? curvature.triangular_factor(MatrixXd(0, size + 1)) : curvature.gram()).topLeftCorner(size, size);
}

/// A basis with one vector per redundant column. Each has exact zeros outside its dependency, so that features of
/// very different sizes do not mix.
MatrixXd null_space(const MatrixXd& matrix) {
  Eigen::ColPivHouseholderQR<MatrixXd> qr(matrix.rows(), matrix.cols());
  qr.setThreshold(kRankCutoff).compute(matrix);
  const Index rank = qr.rank();
  const Index nullity = matrix.cols() - rank;
  if (rank == 0 || nullity == 0) return MatrixXd::Identity(matrix.cols(), nullity);
  MatrixXd basis(matrix.cols(), nullity);
  basis.topRows(rank) = qr.matrixR()
                            .topLeftCorner(rank, rank)
                            .triangularView<Eigen::Upper>()
                            .solve(-qr.matrixR().topRightCorner(rank, nullity));
  basis.bottomRows(nullity).setIdentity();
  return qr.colsPermutation() * (basis.array().abs() < kLeastPart).select(0, basis).eval();
}

/// The weights minus their projection on the null space; empty if there is none.
Buffer<double> shortest_weights(const Objective& objective, std::span<const double> start) {
  const Problem& problem = objective.problem();
  const Coordinates coordinates = make_coordinates(problem, objective.penalty());
  const auto features = static_cast<Index>(problem.features());
  const auto outputs = static_cast<Index>(problem.outputs());
  const Eigen::Map<const VectorXd> scale(coordinates.scale.data(), features);
  const Eigen::Map<const VectorXd> centre(coordinates.centre.data(), features);
  VectorXd units(features);
  for (Index j = 0; j < features; ++j) units[j] = problem.penalty_unit(static_cast<std::size_t>(j));
  MatrixXd basis = units.cwiseProduct(scale).asDiagonal() * null_space(compress_features(objective, coordinates));
  if (basis.isZero(0)) return {};
  for (auto vector : basis.colwise()) vector.stableNormalize();

  Buffer<double> result(start);
  Eigen::Map<MatrixXd> weights(result.data(), outputs, features + 1);
  // The normal equations keep the basis's zeros. Repeating the step recovers the digits that they lose.
  MatrixXd normal = basis.transpose() * basis;
  normal.diagonal().array() += kRankCutoff;
  const Eigen::LLT<MatrixXd> factor(normal);
  for (int round = 0; round < kRefinements; ++round) {
    const MatrixXd sized = (weights.leftCols(features) * units.asDiagonal()).transpose();
    const MatrixXd excess =
        (units.cwiseInverse().asDiagonal() * (basis * factor.solve(basis.transpose() * sized))).transpose();
    weights.leftCols(features) -= excess;
    weights.col(features) += excess * centre;
  }
  if (problem.rounds_on_writing())
    std::ranges::copy(problem.intercepts_as_written(result), weights.col(features).begin());
  return result;
}

/// Conjugate gradients remove from a random vector all that the Hessian sees. Whatever is left is a dependency.
bool finds_flat_direction(const SolverContext& context) {
  Objective& objective = context.objective;
  const Problem& problem = objective.problem();
  if (problem.features() + (problem.has_intercept() ? 1 : 0) > problem.data().total_rows) return true;
  Backend& backend = objective.backend();
  const Coordinates coordinates = make_coordinates(problem, objective.penalty());
  auto start = Buffer<double>::zeros(problem.rows().parameter_count());
  auto random = random_stream(0, 0);
  for (std::size_t j = 0; j < problem.features(); ++j) {
    const double part = coordinates.scale[j] > 0 ? std::ldexp(static_cast<double>(random()), -63) - 1 : 0;
    start[j * problem.outputs()] = part;
    if (problem.outputs() > 1) start[j * problem.outputs() + 1] = -part;  // softmax itself ignores a common shift
  }
  Vector rest = backend.adopt(std::move(start));
  Point scratch = objective.make_point();
  objective.start_at_intercepts(scratch, problem.targets().null_intercepts);
  const auto system = make_iterative_system(objective);
  const ConstSpan curvature = objective.curvature(scratch);
  system->prepare({curvature});
  // A dependency keeps a part of about 1 and has no curvature. Each round removes four digits of all else.
  constexpr double kVanished = 1e-6;
  constexpr double kFlat = 1e-11;
  for (int round = 0; round <= kProbeSolves && !objective.should_stop(); ++round) {
    const double square = backend.dot(rest, rest);
    if (square < kVanished) return false;
    objective.hessian_product(curvature, rest, scratch.margins, scratch.gradient);
    if (backend.dot(rest, scratch.gradient) < kFlat * square) return true;
    if (round == kProbeSolves) break;
    system->solve(scratch.gradient, {.relative_residual = kProbeResidual, .most_products = kProbeProducts},
                  scratch.parameters);
    backend.assign(rest, {{1, rest}, {1, scratch.parameters}});
  }
  return false;
}

/// False if the columns are dependent and the point could not be moved.
bool try_to_shorten(const SolverContext& context, double allowance, Observer& observer) {
  Objective& objective = context.objective;
  if (objective.problem().features() > kMostFactoredFeatures) return !finds_flat_direction(context);
  Buffer<double> staging;
  const Buffer<double> shortest =
      shortest_weights(objective, objective.backend().on_host(objective.weights(context.point), staging));
  if (shortest.empty()) return true;
  Point moved = objective.make_point();
  objective.backend().upload(shortest, moved.weights);
  objective.evaluate_weights(moved);
  if (!(moved.value() <= context.point.value() + allowance)) return false;
  context.point = std::move(moved);
  observer.note(
      std::string("some features depend linearly on others; of the many optima, these weights have the least norm") +
      (objective.problem().is_standardized() ? " in standardized units" : ""));
  return true;
}

}  // namespace

void shorten_weights(const SolverContext& context, double allowance, Observer& observer) {
  if (context.objective.problem().features() < 2 || try_to_shorten(context, allowance, observer)) return;
  observer.warn(
      "some features depend linearly on others, so many weights fit equally well, and these need not have the least "
      "norm. For unique weights, add a small penalty, such as -C 1e4.");
}

}  // namespace sparsefit
