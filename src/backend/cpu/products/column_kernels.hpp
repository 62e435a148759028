#pragma once

#include <cstddef>
#include <cstdint>

namespace sparsefit::cpu {

struct Column {
  const std::uint32_t* rows = nullptr;
  const float* values = nullptr;
  std::size_t size = 0;
};

/// Σ value · x[row].
double column_dot(const Column& column, const double* x);
/// x[row] += factor · value · weights[row]. Null weights count as 1.
void column_add(const Column& column, double factor, const float* weights, double* x);

}  // namespace sparsefit::cpu
