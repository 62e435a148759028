#include "objective/systems/dense_dependencies.hpp"

#include <Eigen/Cholesky>
#include <Eigen/QR>
#include <numeric>

#include "objective/systems/block_hessian.hpp"
#include "objective/systems/dense_hessian.hpp"

namespace sparsefit {
namespace {

using Eigen::Index;
using Eigen::MatrixXd;
using Eigen::VectorXd;

/// Each round of the projection gains at least four digits.
constexpr int kProjections = 3;
/// Up to this many multiplications, the rank comes from the rows themselves, which doubles its digits.
constexpr double kCheapRowFactor = 1e9;
/// A pivot below this share of the largest is rounding.
constexpr double kPivotCutoff = 1e-12;
/// A column that adds less than this share to another takes no part in their dependency.
constexpr double kLeastPart = 1e-10;

/// A square matrix with the same null space as the centred, scaled features.
MatrixXd compress_features(const Objective& objective, const Coordinates& coordinates) {
  const Problem& problem = objective.problem();
  const auto size = static_cast<Index>(problem.features());
  if (static_cast<double>(problem.data().total_rows) * static_cast<double>(size * size) < kCheapRowFactor) {
    TrainingRows rows = problem.rows();
    rows.outputs = 1;
    const LossCurvature curvature{rows, coordinates.scale.data(), coordinates.centre.data(), rows.weights,
                                  objective.is_due()};
    return curvature.triangular_factor(MatrixXd(0, size + 1)).topLeftCorner(size, size);
  }
  std::vector<std::uint32_t> features(problem.features());
  std::iota(features.begin(), features.end(), 0U);
  SymmetricMatrix gram = BlockHessian(objective, coordinates.scale.data(), coordinates.centre.data())
                             .of_features(features, problem.rows().weights, Fidelity::exact);
  return MatrixXd::NullaryExpr(size, size, [&](Index a, Index b) { return gram[std::min(a, b)][std::max(a, b)]; });
}

/// A basis with one vector per redundant column. Each has exact zeros outside its dependency, so that features of
/// very different sizes do not mix.
MatrixXd null_space(const MatrixXd& matrix) {
  Eigen::ColPivHouseholderQR<MatrixXd> qr(matrix.rows(), matrix.cols());
  qr.setThreshold(kPivotCutoff).compute(matrix);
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

}  // namespace

void shorten_by_basis(const Objective& objective, const Coordinates& coordinates, const WeightAt& weight_at,
                      const WeightSetter& set_weight) {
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
  normal.diagonal().array() += kPivotCutoff;
  const Eigen::LLT<MatrixXd> factor(normal);
  for (std::size_t k = 0; k < problem.outputs(); ++k) {
    VectorXd own(features);
    for (Index j = 0; j < features; ++j) own[j] = weight_at(static_cast<std::size_t>(j), k);
    for (int round = 0; round < kProjections; ++round)
      own -= (basis * factor.solve(basis.transpose() * own.cwiseProduct(units))).cwiseQuotient(units);
    for (Index j = 0; j < features; ++j) set_weight(static_cast<std::size_t>(j), k, own[j]);
  }
}

}  // namespace sparsefit
