#include "design/products/column_kernels.hpp"

#include "linalg/dispatch.hpp"

#undef HWY_TARGET_INCLUDE
#define HWY_TARGET_INCLUDE "design/products/column_kernels.cpp"
#include <hwy/foreach_target.h>

#include "linalg/lanes-inl.hpp"

HWY_BEFORE_NAMESPACE();
namespace sparsefit::HWY_NAMESPACE {

double dot(const SparseColumn& column, const double* x) {
  const auto [rows, values, size] = column;
  std::array<double, 8> sums{};
  std::size_t at = 0;
  for (; at + sums.size() <= size; at += sums.size()) {
    __builtin_prefetch(rows + at + 256);
    __builtin_prefetch(values + at + 256);
    for (std::size_t lane = 0; lane < sums.size(); ++lane) sums[lane] += values[at + lane] * x[rows[at + lane]];
  }
  for (; at < size; ++at) sums[0] += values[at] * x[rows[at]];
  return ((sums[0] + sums[1]) + (sums[2] + sums[3])) + ((sums[4] + sums[5]) + (sums[6] + sums[7]));
}

void add(const SparseColumn& column, double factor, const float* weights, double* __restrict x) {
  const auto [rows, values, size] = column;
  if (weights == nullptr) {
#pragma GCC unroll 4
    for (std::size_t at = 0; at < size; ++at) x[rows[at]] += factor * values[at];
  } else {
#pragma GCC unroll 4
    for (std::size_t at = 0; at < size; ++at) x[rows[at]] += factor * weights[rows[at]] * values[at];
  }
}

}  // namespace sparsefit::HWY_NAMESPACE
HWY_AFTER_NAMESPACE();

#if HWY_ONCE
namespace sparsefit {

double column_dot(const SparseColumn& column, const double* x) { return SPARSEFIT_BEST(dot)(column, x); }

void column_add(const SparseColumn& column, double factor, const float* weights, double* x) {
  SPARSEFIT_BEST(add)(column, factor, weights, x);
}

}  // namespace sparsefit
#endif
