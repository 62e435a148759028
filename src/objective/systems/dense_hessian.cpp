#include "objective/systems/dense_hessian.hpp"

#include <Eigen/QR>

#include "base/error.hpp"
#include "base/message.hpp"
#include "runtime/cluster.hpp"

namespace sparsefit {
namespace {

/// Each QR redoes the triangle on top, so the block below is so many times as high, and never tiny.
constexpr Eigen::Index kBlockHeights = 3;
constexpr Eigen::Index kLeastBlockRows = 256;

using Eigen::Index;
using Eigen::MatrixXd;
using Eigen::VectorXd;

/// Some tens of milliseconds.
constexpr std::size_t kWorkBetweenChecks = 100'000'000;

/// The row's probabilities, and 1 − p[label] without cancellation.
double softmax_probabilities(const LossCurvature& source, std::size_t row, VectorXd& probabilities) {
  const auto outputs = static_cast<Index>(source.rows.outputs);
  probabilities = Eigen::Map<const VectorXd>(&source.curvature[row * source.rows.outputs], outputs);
  probabilities /= source.rows.weights[row];
  double& own = probabilities[static_cast<Index>(source.rows.targets[row])];
  const double others = -own;
  own = larger(1 - others, 0);
  return others;
}

/// Replaces the first `filled` rows by their triangular factor, on top, and zeros.
void compress(MatrixXd& stack, Index filled) {
  Eigen::Ref<MatrixXd> used = stack.topRows(filled);
  const Eigen::HouseholderQR<Eigen::Ref<MatrixXd>> in_place(used);
  used.triangularView<Eigen::StrictlyLower>().setZero();
}

/// Writes B ⊗ x, where BᵀB is the row's second derivative and x its centred entries.
void write_root_rows(const LossCurvature& source, std::size_t row, const VectorXd& centred, Eigen::Ref<MatrixXd> out) {
  const TrainingRows& rows = source.rows;
  const double weight = rows.weights[row];
  if (rows.outputs == 1) {
    out = std::sqrt(source.curvature[row]) * centred.transpose();
    return;
  }
  // diag p − p pᵀ = BᵀB for B = diag(√p) (I − 1 pᵀ).
  VectorXd probabilities;
  const double others = softmax_probabilities(source, row, probabilities);
  const Index outputs = probabilities.size();
  const auto label = static_cast<Index>(rows.targets[row]);
  MatrixXd root = MatrixXd::Identity(outputs, outputs).rowwise() - probabilities.transpose();
  root(label, label) = others;
  root = (weight * probabilities).cwiseSqrt().asDiagonal() * root;
  for (Index j = 0; j < centred.size(); ++j) out.middleCols(j * outputs, outputs) = centred[j] * root;
}

}  // namespace

MatrixXd LossCurvature::triangular_factor(const MatrixXd& start) const {
  const auto size = static_cast<Index>(rows.parameter_count());
  const auto outputs = static_cast<Index>(rows.outputs);
  const std::size_t features = rows.matrix.columns;
  MatrixXd stack =
      MatrixXd::Zero(std::max(start.rows(), size) + std::max<Index>(kBlockHeights * size, kLeastBlockRows), size);
  if (rows.cluster->leads()) stack.topRows(start.rows()) = start;
  Index filled = std::max(start.rows(), size);
  VectorXd centred(features + 1);
  bool is_cut = false;
  for (std::size_t row = 0; row < rows.matrix.rows && !is_cut; ++row) {
    if (rows.weights[row] == 0) continue;
    if (filled + outputs > stack.rows()) {
      compress(stack, std::exchange(filled, size));
      is_cut = row * rows.outputs * static_cast<std::size_t>(size * size) > kWorkBetweenChecks && is_due();
    }
    centred = -Eigen::Map<const VectorXd>(centre, centred.size());
    rows.matrix.for_each_in_row(row, [&](std::uint32_t column, double value) { centred[column] += value; });
    centred.tail(1).setOnes();
    centred.array() *= Eigen::Map<const Eigen::ArrayXd>(scale, centred.size());
    write_root_rows(*this, row, centred, stack.middleRows(filled, outputs));
    filled += outputs;
  }
  if (rows.cluster->any(is_cut)) throw CutShort();
  compress(stack, filled);
  MatrixXd own = stack.topRows(size);
  if (rows.cluster->size() == 1) return own;
  // The factor of all rows is the factor of the ranks' factors, stacked.
  stack.setZero();
  for (const std::string& part : rows.cluster->gather(bytes_of(own))) {
    part.copy(reinterpret_cast<char*>(own.data()), part.size());
    stack.middleRows(size, size) = own;
    compress(stack, 2 * size);
  }
  return stack.topRows(size);
}

}  // namespace sparsefit
