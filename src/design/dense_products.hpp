#pragma once

#include "design/sparse/product_kernels.hpp"
#include "linalg/dense_kernels.hpp"

namespace sparsefit {

// Both products, in parallel, on a dense copy of a matrix.

/// Of the product's matrix, only the shape is read.
void multiply_dense(Panel<double> rows, const RowProduct& product);
/// out = Xᵀ · row_values, for so many columns and `width` numbers per row.
void multiply_dense_transposed(Panel<double> rows, std::size_t columns, const double* row_values, std::size_t width,
                               double* out);

}  // namespace sparsefit
