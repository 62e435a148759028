#pragma once

#include <cstddef>

#include "runtime/buffer.hpp"

#include "linalg/costs.hpp"

namespace sparsefit {

/// The upper triangle of a square matrix, row by row. What lies below the diagonal is scratch.
struct Triangle {
  double* values;
  std::size_t size;
  std::size_t stride;

  [[nodiscard]] double* operator[](std::size_t row) const { return values + row * stride; }
};

/// Rows of a dense matrix, `stride` apart.
template <class T>
struct Panel {
  const T* values;
  std::size_t rows;
  std::size_t stride;
};

/// sum += factor · panelᵀ · panel, in parallel and at the processor's full vector width. Each entry is summed in one
/// fixed order. Floats run twice as fast, and are added up in doubles every few rows.
void add_gram(Panel<double> panel, double factor, Triangle sum);
void add_gram(Panel<float> panel, double factor, Triangle sum);

/// Replaces A by the U with UᵀU = A. False if A is not positive definite to rounding.
bool factor_cholesky(Triangle matrix);
/// x = U⁻ᵀ x, for an x that is zero before `first`.
void solve_transposed(Triangle factor, double* x, std::size_t first = 0);
/// x = U⁻¹ x.
void solve_upper(Triangle factor, double* x);

/// Row j of `root` becomes column j of U⁻ᵀ from the diagonal on. So `root` is U⁻¹, and A⁻¹ is root · rootᵀ.
void invert_factor(Triangle factor, Triangle root);

/// y += factor · x.
void add_scaled(double factor, const double* x, std::size_t size, double* y);
double dot(const double* x, const double* y, std::size_t size);

}  // namespace sparsefit
