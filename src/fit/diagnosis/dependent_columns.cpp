#include "fit/diagnosis/dependent_columns.hpp"

#include <Eigen/Cholesky>
#include <Eigen/QR>

#include "base/random.hpp"
#include "fit/diagnosis/moved_weights.hpp"
#include "fit/diagnosis/row_span.hpp"
#include "objective/systems/dense_hessian.hpp"

namespace sparsefit {
namespace {

/// Each round of the projection gains at least four digits.
constexpr int kRefinements = 3;
/// A dependency keeps a part of about 1 of a random probe. With less left of it there is none, and a column whose entry
/// changes by less takes no part in one.
constexpr double kVanishedProbe = 1e-4;
constexpr double kLeastProbePart = 1e-8;

using Eigen::Index;
using Eigen::MatrixXd;
using Eigen::VectorXd;

/// A pivoted QR of this size takes about half a second. It costs tall data fewer passes than a projection would,
/// and finds dependencies between columns whose sizes differ more.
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

/// Subtracts the weights' projection on a basis of all dependencies.
void shorten_by_basis(const Objective& objective, const Coordinates& coordinates, MovedWeights& weights) {
  const Problem& problem = objective.problem();
  const auto features = static_cast<Index>(problem.features());
  const Eigen::Map<const VectorXd> scale(coordinates.scale.data(), features);
  VectorXd units(features);
  for (Index j = 0; j < features; ++j) units[j] = problem.penalty_unit(static_cast<std::size_t>(j));
  MatrixXd basis = units.cwiseProduct(scale).asDiagonal() * null_space(compress_features(objective, coordinates));
  if (basis.isZero(0)) return;
  for (auto vector : basis.colwise()) vector.stableNormalize();

  // The normal equations keep the basis's zeros. Repeating the step recovers the digits that they lose.
  MatrixXd normal = basis.transpose() * basis;
  normal.diagonal().array() += kRankCutoff;
  const Eigen::LLT<MatrixXd> factor(normal);
  for (std::size_t k = 0; k < problem.outputs(); ++k) {
    VectorXd own(features);
    for (Index j = 0; j < features; ++j) own[j] = weights.at(static_cast<std::size_t>(j), k);
    for (int round = 0; round < kRefinements; ++round)
      own -= (basis * factor.solve(basis.transpose() * own.cwiseProduct(units))).cwiseQuotient(units);
    for (Index j = 0; j < features; ++j) weights.set(static_cast<std::size_t>(j), k, own[j]);
  }
}

/// The columns that take part in some dependency: those where a random vector differs from its projection. Any units
/// show that, so this takes the solvers', which need the fewest passes. With more columns than rows, it takes all.
std::optional<std::vector<RowSpan::Column>> dependent_columns(Objective& objective, const Coordinates& coordinates) {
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
  for (std::size_t at = 0; at < columns.size(); ++at) {
    if (std::fabs(probe[at] - (*seen)[at]) > kLeastProbePart) dependent.push_back(columns[at]);
  }
  return dependent;
}

/// Projects the weights of those columns on the span of the rows. False if that does not settle.
bool shorten_by_projection(Objective& objective, const Coordinates& coordinates, MovedWeights& weights) {
  const Problem& problem = objective.problem();
  auto columns = dependent_columns(objective, coordinates);
  if (!columns || columns->empty()) return columns.has_value();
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
    shorten_by_basis(objective, coordinates, weights);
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
      "well. For unique weights, add a small penalty, such as -C 1e4.");
}

}  // namespace sparsefit
