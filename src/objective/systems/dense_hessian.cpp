#include "objective/systems/dense_hessian.hpp"

#include <Eigen/QR>
#include <atomic>

#include "base/error.hpp"
#include "base/message.hpp"
#include "design/sparse/row_parts.hpp"
#include "runtime/cluster.hpp"
#include "runtime/parallel.hpp"

namespace sparsefit {
namespace {

/// A part must have so much work per cell of its private matrix, and in all, to repay clearing and adding it.
constexpr std::size_t kWorkPerCell = 50;
constexpr std::size_t kLeastPartWork = 200'000;
/// Bounds the memory of those matrices.
constexpr std::size_t kMostGramParts = 8;
/// Each QR redoes the triangle on top, so the block below is so many times as high, and never tiny.
constexpr Eigen::Index kBlockHeights = 3;
constexpr Eigen::Index kLeastBlockRows = 256;

using Eigen::Index;
using Eigen::MatrixXd;
using Eigen::VectorXd;

/// Some tens of milliseconds.
constexpr std::size_t kWorkBetweenChecks = 100'000'000;

struct Entry {
  Index column;
  double value;
};

/// One row's scaled entries, not centred, ending with a 1 for the intercept.
void gather_row(const LossCurvature& source, std::size_t row, std::vector<Entry>& entries) {
  entries.clear();
  source.rows.matrix.for_each_in_row(row, [&](std::uint32_t column, double value) {
    entries.push_back({column, value * source.coordinates.scale[column]});
  });
  entries.push_back({static_cast<Index>(source.rows.matrix.columns), 1});
}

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

/// As add_half_gram, for one output. `scaled` has room for a row.
template <class Values>
void add_row_pairs(const LossCurvature& source, Values values, std::size_t row, double* scaled, MatrixXd& half) {
  const SparseView& matrix = source.rows.matrix;
  const std::uint64_t begin = matrix.offsets[row];
  const std::size_t length = matrix.offsets[row + 1] - begin;
  const std::uint32_t* columns = matrix.indices + begin;
  const double curvature = source.curvature[row];
  double* const cells = half.data();
  const auto size = static_cast<std::size_t>(half.rows());
  for (std::size_t a = 0; a < length; ++a) {
    const double value = scaled[a] = values[begin + a] * source.coordinates.scale[columns[a]];
    const double factor = curvature * value;
    double* target = cells + columns[a] * size;
    for (std::size_t b = 0; b < a; ++b) target[columns[b]] += factor * scaled[b];
    target[columns[a]] += 0.5 * factor * value;
    cells[(size - 1) * size + columns[a]] += factor;
  }
  cells[size * size - 1] += 0.5 * curvature;
}

/// Adds each pair of a row's entries to one side of the diagonal, and half of each entry's square.
/// False if it was cut short.
bool add_half_gram(const LossCurvature& source, std::size_t begin, std::size_t end, MatrixXd& half) {
  const TrainingRows& rows = source.rows;
  const auto outputs = static_cast<Index>(rows.outputs);
  std::vector<Entry> entries;
  std::vector<double> scaled(rows.matrix.columns);
  VectorXd probabilities;
  MatrixXd block;
  for (std::size_t row = begin, work = 0; row < end; ++row) {
    const std::size_t length = (rows.matrix.offsets[row + 1] - rows.matrix.offsets[row] + 1) * rows.outputs;
    work += length * length;
    if (work > kWorkBetweenChecks) {
      if (source.is_due()) return false;
      work = 0;
    }
    const double weight = rows.weights[row];
    if (weight == 0 || (outputs == 1 && source.curvature[row] == 0)) continue;
    if (outputs == 1) {
      rows.matrix.with_values([&](auto values) { add_row_pairs(source, values, row, scaled.data(), half); });
      continue;
    }
    gather_row(source, row, entries);
    const double others = softmax_probabilities(source, row, probabilities);
    const auto label = static_cast<Index>(rows.targets[row]);
    block.noalias() = -weight * probabilities * probabilities.transpose();
    block.diagonal() += weight * probabilities;
    block(label, label) = weight * probabilities[label] * others;
    for (std::size_t a = 0; a < entries.size(); ++a) {
      for (std::size_t b = 0; b <= a; ++b) {
        half.block(entries[b].column * outputs, entries[a].column * outputs, outputs, outputs) +=
            ((a == b ? 0.5 : 1) * entries[a].value * entries[b].value) * block;
      }
    }
  }
  return true;
}

/// Right-multiplies by the map from centred coordinates to the scaled, uncentred ones.
void centre_columns(const LossCurvature& source, MatrixXd& matrix) {
  const auto outputs = static_cast<Index>(source.rows.outputs);
  const std::size_t features = source.rows.matrix.columns;
  for (std::size_t j = 0; j < features; ++j) {
    const double centre = source.coordinates.centre[j] * source.coordinates.scale[j];
    matrix.middleCols(static_cast<Index>(j) * outputs, outputs) -= centre * matrix.rightCols(outputs);
  }
  matrix.rightCols(outputs) *= source.coordinates.scale[features];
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

MatrixXd LossCurvature::gram() const {
  const auto size = static_cast<Index>(rows.parameter_count());
  const std::size_t entries = (rows.matrix.nonzeros() + rows.matrix.rows) * rows.outputs;
  const std::size_t work = entries / (rows.matrix.rows + 1) * entries;
  const std::size_t parts =
      std::clamp<std::size_t>(work / (kWorkPerCell * size * size + kLeastPartWork), 1, kMostGramParts);
  const auto cuts = cut_rows(rows.matrix, parts);
  std::vector<MatrixXd> halves(parts);
  std::atomic<bool> is_whole = true;
  parallel_tasks(parts, work, [&](std::size_t part) {
    halves[part].setZero(size, size);
    if (!add_half_gram(*this, cuts[part], cuts[part + 1], halves[part])) is_whole = false;
  });
  if (rows.cluster->any(!is_whole)) throw CutShort();
  for (std::size_t part = 1; part < parts; ++part) halves[0] += halves[part];
  rows.cluster->sum({halves[0].data(), static_cast<std::size_t>(halves[0].size())});
  MatrixXd whole = halves[0] + halves[0].transpose();
  centre_columns(*this, whole);
  whole.transposeInPlace();
  centre_columns(*this, whole);
  return whole;
}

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
    centred = -Eigen::Map<const VectorXd>(coordinates.centre.data(), centred.size());
    rows.matrix.for_each_in_row(row, [&](std::uint32_t column, double value) { centred[column] += value; });
    centred.tail(1).setOnes();
    centred.array() *= Eigen::Map<const Eigen::ArrayXd>(coordinates.scale.data(), centred.size());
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
