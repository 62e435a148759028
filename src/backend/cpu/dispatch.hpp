#pragma once

// Include before any Highway header. A kernel file is compiled once per instruction set by Highway's
// foreach_target.h; SPARSEFIT_BEST picks a copy at run time. Highway's own dispatcher is not used because
// loading its shared library takes 5 ms, longer than a small fit.
#if defined(__x86_64__)
#define HWY_DISABLED_TARGETS (~(HWY_AVX2 | HWY_EMU128 | HWY_SCALAR))
#define SPARSEFIT_BEST(name) (::sparsefit::cpu::uses_avx2() ? HWY_CHOOSE_AVX2(name) : &HWY_STATIC_DISPATCH(name))
#else
#define HWY_COMPILE_ONLY_STATIC
#define SPARSEFIT_BEST(name) (&HWY_STATIC_DISPATCH(name))
#endif

namespace sparsefit::cpu {

/// False on older processors, and when the environment says SPARSEFIT_SIMD=off.
bool uses_avx2();

}  // namespace sparsefit::cpu
