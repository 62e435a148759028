#pragma once

#include <array>
#include <bit>
#include <cstdint>
#include <utility>

#include "base/portable.hpp"
#include "runtime/buffer.hpp"

namespace sparsefit {

constexpr unsigned kWidestRadixDigit = 11;

inline unsigned radix_passes(std::size_t items, std::uint64_t largest_key) {
  // A pass clears and scans its counters, so few items want narrow digits.
  return divide_up(static_cast<unsigned>(std::bit_width(largest_key)), items < 2048 ? 9 : kWidestRadixDigit);
}

/// Stable least-significant-digit sort by `key(item)`, which is at most `largest_key`.
template <class T, class Key>
void radix_sort(Buffer<T>& items, Buffer<T>& scratch, std::uint64_t largest_key, const Key& key) {
  const auto bits = static_cast<unsigned>(std::bit_width(largest_key));
  if (bits == 0 || items.size() < 2) return;
  const unsigned digit = divide_up(bits, radix_passes(items.size(), largest_key));
  const std::size_t buckets = std::size_t{1} << digit;
  scratch.resize(items.size());
  std::array<std::size_t, std::size_t{1} << kWidestRadixDigit> next;
  for (unsigned shift = 0; shift < bits; shift += digit) {
    std::fill_n(next.begin(), buckets, 0);
    for (const T& item : items) ++next[(key(item) >> shift) & (buckets - 1)];
    std::size_t start = 0;
    for (std::size_t bucket = 0; bucket < buckets; ++bucket) start += std::exchange(next[bucket], start);
    T* sorted = scratch.data();
    for (const T& item : items) sorted[next[(key(item) >> shift) & (buckets - 1)]++] = item;
    std::swap(items, scratch);
  }
}

}  // namespace sparsefit
