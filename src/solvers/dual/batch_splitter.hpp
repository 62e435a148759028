#pragma once

#include <array>
#include <span>
#include <vector>

#include "design/sparse_matrix.hpp"

namespace sparsefit {

/// Some rows with their entries in two matrices. A lone entry's feature occurs nowhere else in its batch or in the
/// batches on either side, so its weights can be read a batch early and written a batch late with no effect.
struct SplitBatch {
  std::span<const std::uint64_t> rows;
  SparseMatrix shared, lone;
};

/// Splits the batches of a list of rows, which must be asked for in order.
class BatchSplitter {
 public:
  /// `counts` holds a zero per column, and does so again once the last batch has been split.
  BatchSplitter(const SparseView& matrix, std::span<const std::uint64_t> rows, std::size_t batch_rows,
                std::span<std::uint32_t> counts);

  [[nodiscard]] std::size_t size() const { return divide_up(rows_.size(), batch_rows_); }
  void split(std::size_t batch, SplitBatch& out);

 private:
  [[nodiscard]] std::span<const std::uint64_t> rows_of(std::size_t batch) const;
  void count(std::size_t batch, std::uint32_t amount);

  SparseView matrix_;
  std::span<const std::uint64_t> rows_;
  std::size_t batch_rows_;
  std::span<std::uint32_t> counts_;  ///< per column, its entries in the three batches around the next to be split
};

}  // namespace sparsefit
