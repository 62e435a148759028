#pragma once

#include <cstdint>
#include <span>

#include "base/compensated.hpp"
#include "design/sparse_matrix.hpp"

namespace sparsefit {

/// out[i] = row i · table + bias − subtract[i], for rows of `width` numbers.
struct RowProduct {
  const double* table = nullptr;
  std::size_t width = 1;
  double* out = nullptr;
  const double* bias = nullptr;
  const double* subtract = nullptr;
  bool compensated = false;
  bool squared = false;  ///< each entry of the matrix counts squared
};

// These run on the calling thread, over the rows [begin, end).
void multiply_rows(const SparseView& matrix, const RowProduct& product, std::size_t begin, std::size_t end);

/// sums[column] += value · row_values[row].
void scatter_rows(const SparseView& matrix, const double* row_values, std::size_t width, std::size_t begin,
                  std::size_t end, double* sums);
void scatter_rows(const SparseView& matrix, const double* row_values, std::size_t width, std::size_t begin,
                  std::size_t end, CompensatedSum* sums);
/// sums[column] += value² · row_values[row].
void scatter_squared_rows(const SparseView& matrix, const double* row_values, std::size_t width, std::size_t begin,
                          std::size_t end, double* sums);

}  // namespace sparsefit
