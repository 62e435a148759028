#pragma once

namespace sparsefit::cpu {

/// Whether a matrix that is read once should be prefetched as non-temporal, so that it does not displace the weights.
/// On a Xeon that hint makes fits on text 1.4 to 1.7 times slower.
inline bool gains_by_bypassing_cache() {
#ifdef __x86_64__
  return __builtin_cpu_is("amd");
#else
  return false;
#endif
}

}  // namespace sparsefit::cpu
