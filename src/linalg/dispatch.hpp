#pragma once

// Include before any Highway header. A kernel file is compiled once per instruction set by Highway's
// foreach_target.h; SPARSEFIT_BEST picks a copy at run time. Highway's own dispatcher is not used because
// loading its shared library takes 5 ms, longer than a small fit.
// The sparse kernels wait for memory and gain nothing from AVX-512. A file that defines SPARSEFIT_WIDE_KERNELS is
// compiled for that too, and picks with SPARSEFIT_WIDEST.
#if defined(__x86_64__)
#ifdef SPARSEFIT_WIDE_KERNELS
#define HWY_DISABLED_TARGETS (~(HWY_AVX3 | HWY_AVX2 | HWY_EMU128 | HWY_SCALAR))
#else
#define HWY_DISABLED_TARGETS (~(HWY_AVX2 | HWY_EMU128 | HWY_SCALAR))
#endif
#define SPARSEFIT_BEST(name) (::sparsefit::uses_avx2() ? HWY_CHOOSE_AVX2(name) : &HWY_STATIC_DISPATCH(name))
#define SPARSEFIT_WIDEST(name) (::sparsefit::uses_avx512() ? HWY_CHOOSE_AVX3(name) : SPARSEFIT_BEST(name))
#else
// On Arm that is NEON. The kernels keep vectors in structs and arrays, which scalable ones cannot be.
#define HWY_DISABLED_TARGETS (HWY_SVE | HWY_SVE2 | HWY_SVE_256 | HWY_SVE2_128 | HWY_RVV)
#define HWY_COMPILE_ONLY_STATIC
// Only this stops Highway from marking NEON code as +crypto, which GCC then cannot inline into a std::array.
#define TOOLCHAIN_MISS_SYS_AUXV_H
#define SPARSEFIT_BEST(name) (&HWY_STATIC_DISPATCH(name))
#define SPARSEFIT_WIDEST(name) SPARSEFIT_BEST(name)
#endif

namespace sparsefit {

/// False on older processors, and when the environment says SPARSEFIT_SIMD=off.
bool uses_avx2();
/// Also false when it says SPARSEFIT_SIMD=avx2.
bool uses_avx512();

/// Whether a matrix that is read once should be prefetched as non-temporal, so that it does not displace the weights.
/// On a Xeon that hint makes fits on text 1.4 to 1.7 times slower.
inline bool gains_by_bypassing_cache() {
#ifdef __x86_64__
  return __builtin_cpu_is("amd");
#else
  return false;
#endif
}

}  // namespace sparsefit
