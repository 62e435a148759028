#pragma once

#include "design/matrix_copies.hpp"
#include "linalg/dense_kernels.hpp"

namespace sparsefit {

// These run on the calling thread. A panel is padded as a dense copy is, and a table has `width` rows of its stride.

/// out[row][k] += panel[row] · table[k].
void add_panel_product(Panel<float> panel, const float* table, std::size_t width, double* out);
void add_panel_product(Panel<double> panel, const double* table, std::size_t width, double* out);
/// table[k] += Σ factors[row][k] · panel[row], over the first `columns`. The rows need no padding.
void add_transposed_panel_product(Panel<float> panel, std::size_t columns, const float* factors, std::size_t width,
                                  double* table);
void add_transposed_panel_product(Panel<double> panel, std::size_t columns, const double* factors, std::size_t width,
                                  double* table);

}  // namespace sparsefit
