#pragma once

#include <span>

#include "backend/adam/adam_engine.hpp"
#include "backend/cpu/adam/feature_bitmap.hpp"
#include "design/sparse_matrix.hpp"

namespace sparsefit::cpu {

/// A batch of rows as a small matrix of its own, whose columns are the features that it touches. It does not
/// depend on the weights, so it can be made ahead of time on another thread.
struct BatchPattern {
  Buffer<std::uint32_t> columns;      ///< the touched features, ascending
  Buffer<std::uint32_t> occurrences;  ///< of each, in the batch
  SparseMatrix matrix;                ///< its indices are positions in `columns`
};

/// The size-adaptive half of a batch's backward dot. Its cost follows the batch, not the number of features.
class PatternFinder {
 public:
  explicit PatternFinder(const SparseView& matrix) : matrix_(matrix) {}

  void find(std::span<const std::uint64_t> rows, BackwardStrategy strategy, BatchPattern& pattern);

 private:
  [[nodiscard]] BackwardStrategy choose(std::size_t nonzeros) const;
  void copy_rows(std::span<const std::uint64_t> rows, SparseMatrix& batch) const;
  void scan_table(BatchPattern& pattern);
  void scan_bitmap(BatchPattern& pattern);
  /// Radix-sorts the entries by feature.
  void sort(BatchPattern& pattern);

  SparseView matrix_;
  double distinct_share_ = 0.5;  ///< distinct features per non-zero in the last batch

  Buffer<std::uint32_t> table_;
  FeatureBitmap bitmap_;
  Buffer<std::uint64_t> keys_, spare_keys_;
};

/// The other half: sums[j][k] = Σ value · row_values[row][k] for each of the pattern's columns, in batch order.
void batch_backward(const BatchPattern& pattern, const double* row_values, std::size_t outputs, Buffer<double>& sums);

}  // namespace sparsefit::cpu
