#pragma once

#include <cstdint>
#include <random>
#include <span>
#include <utility>

namespace sparsefit {

/// The generator for one use (an epoch, say) of the user's seed, so that uses do not depend on each other.
inline std::mt19937_64 random_stream(std::int64_t seed, std::uint64_t use) {
  return std::mt19937_64(static_cast<std::uint64_t>(seed) * 0x9E3779B97F4A7C15U + use);
}

/// Fisher–Yates. std::shuffle would give different orders with different standard libraries.
template <class T>
void shuffle(std::span<T> items, std::mt19937_64& random) {
  for (std::size_t left = items.size(); left > 1; --left) {
    const auto pick = static_cast<std::size_t>(static_cast<__uint128_t>(random()) * left >> 64);
    std::swap(items[left - 1], items[pick]);
  }
}

}  // namespace sparsefit
