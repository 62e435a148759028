#pragma once

#include <deque>
#include <span>
#include <vector>

#include "design/blocks.hpp"
#include "design/products/column_kernels.hpp"

namespace sparsefit {

/// Transposes only the columns that are asked for, each once. Values are scaled and rounded to floats: they shape
/// a Newton model, whose gradient and line search stay exact.
class ColumnStore {
 public:
  using Column = SparseColumn;

  /// Rows of weight zero are left out. Needs fewer than 2³² rows.
  ColumnStore(const Blocks& matrix, std::span<const double> row_weights, const double* scale);

  /// Makes these columns available, in one pass over the matrix if any is new. True if there was a pass.
  bool load(std::span<const std::uint32_t> columns);
  [[nodiscard]] bool has(std::uint32_t column) const { return slots_[column] != kAbsent; }
  [[nodiscard]] Column operator[](std::uint32_t column) const { return columns_[slots_[column]]; }

 private:
  static constexpr std::uint32_t kAbsent = UINT32_MAX;
  struct Found {
    std::uint32_t slot, row;
    float value;
  };
  void load_dense(std::span<std::uint8_t> wanted);
  void load_scattered(std::span<const std::uint8_t> wanted, std::size_t first_slot);
  void collect(std::size_t begin, std::size_t end, std::span<const std::uint8_t> wanted, Buffer<Found>& found) const;

  Blocks matrix_;
  std::span<const double> row_weights_;
  const double* scale_;
  Buffer<std::uint32_t> slots_;
  std::vector<Column> columns_;
  std::vector<Buffer<Found>> found_;
  Buffer<std::uint32_t> weighted_rows_;  ///< which all dense columns share
  std::deque<Buffer<std::uint32_t>> rows_;
  std::deque<Buffer<float>> values_;
};

}  // namespace sparsefit
