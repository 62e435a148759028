#pragma once

// Marks a formula that both the CPU loops and the CUDA kernels inline.
#ifdef __CUDACC__
#define SPARSEFIT_FORMULA __host__ __device__ __forceinline__
#else
#define SPARSEFIT_FORMULA [[gnu::always_inline]] inline
#endif

namespace sparsefit {

/// Stands in for a divisor of zero.
constexpr double kTiniest = 1e-300;
/// Stands in for infinity in sums, which must not overflow or give NaN.
constexpr double kVast = 1e290;

// Unlike fmin and fmax, these compile to one instruction and vectorise.
SPARSEFIT_FORMULA double smaller(double a, double b) { return a < b ? a : b; }
SPARSEFIT_FORMULA double larger(double a, double b) { return a > b ? a : b; }

template <class Integer>
SPARSEFIT_FORMULA constexpr Integer divide_up(Integer count, Integer piece) {
  return (count + piece - 1) / piece;
}

}  // namespace sparsefit
