#pragma once

#include <span>
#include <vector>

#include "design/design.hpp"
#include "runtime/cluster.hpp"

namespace sparsefit {

/// A squared mean of so many variances costs a sum over the column eight bits.
constexpr double kOffsetRatio = 256;

/// A column's weighted mean and variance, with absent entries as zeros.
struct ColumnMoments {
  double mean = 0;
  double variance = 0;

  [[nodiscard]] double mean_square() const { return variance + mean * mean; }
  /// The offset dwarfs the spread, so that sums over the column cancel.
  [[nodiscard]] bool is_offset() const { return mean * mean > kOffsetRatio * variance; }
};

/// `weights` sum to 1. The variance of a column that is constant, even if only up to rounding, is exactly 0.
Buffer<ColumnMoments> column_moments(Cluster& cluster, const Design& matrix, std::span<const double> weights);

/// The same without a pass, for a matrix of ones whose rows weigh the same.
Buffer<ColumnMoments> indicator_moments(std::span<const std::uint64_t> counts, std::uint64_t rows);

struct ColumnShift {
  std::uint32_t column;
  double amount;
  bool is_constant = false;  ///< what would be left is rounding, so the column becomes zero
};

/// A copy of the matrix with an amount subtracted from some columns, which then have an entry in every row.
SparseMatrix shift_columns(const SparseView& matrix, std::span<const ColumnShift> shifts);
/// Only the values of that copy, for columns that have an entry in every row already.
Buffer<double> shift_entries(const SparseView& matrix, std::span<const ColumnShift> shifts);

}  // namespace sparsefit
