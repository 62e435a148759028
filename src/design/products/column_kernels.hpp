#pragma once

#include <cstddef>
#include <cstdint>

namespace sparsefit {

struct SparseColumn {
  const std::uint32_t* rows = nullptr;
  const float* values = nullptr;
  std::size_t size = 0;
};

/// Σ value · x[row].
double column_dot(const SparseColumn& column, const double* x);
/// x[row] += factor · value · weights[row]. Null weights count as 1.
void column_add(const SparseColumn& column, double factor, const float* weights, double* x);

}  // namespace sparsefit
