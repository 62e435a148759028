#include "linalg/dispatch.hpp"

#include <cstdlib>
#include <string_view>

namespace sparsefit {

bool uses_avx2() {
#if defined(__x86_64__)
  static const bool usable = [] {
    const char* choice = std::getenv("SPARSEFIT_SIMD");
    return (choice == nullptr || std::string_view(choice) != "off") && __builtin_cpu_supports("avx2") &&
           __builtin_cpu_supports("fma") && __builtin_cpu_supports("bmi2");
  }();
  return usable;
#else
  return false;
#endif
}

bool uses_avx512() {
#if defined(__x86_64__)
  static const bool usable = [] {
    const char* choice = std::getenv("SPARSEFIT_SIMD");
    return uses_avx2() && (choice == nullptr || std::string_view(choice) != "avx2") &&
           __builtin_cpu_supports("avx512f") && __builtin_cpu_supports("avx512vl") &&
           __builtin_cpu_supports("avx512dq") && __builtin_cpu_supports("avx512bw");
  }();
  return usable;
#else
  return false;
#endif
}

}  // namespace sparsefit
