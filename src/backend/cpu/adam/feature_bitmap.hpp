#pragma once

#include <cstdint>
#include <span>

#include "base/portable.hpp"
#include "runtime/buffer.hpp"

namespace sparsefit::cpu {

/// A flag per feature, in two levels, so that finding the flagged ones skips empty stretches.
struct FeatureBitmap {
  explicit FeatureBitmap(std::size_t features = 0)
      : flags(Buffer<std::uint64_t>::zeros(divide_up<std::size_t>(features, 4096) * 64)),
        used_words(Buffer<std::uint64_t>::zeros(flags.size() / 64)),
        flags_before(flags.size()) {}

  Buffer<std::uint64_t> flags;       ///< all zero between calls
  Buffer<std::uint64_t> used_words;  ///< a bit per word of `flags`; all zero between calls
  Buffer<std::uint32_t> flags_before;
};

/// Lists the distinct `indices` in ascending order with their counts, replaces each index by its position in that
/// list, and returns the list's length. A position is a prefix sum over words plus a count of bits.
std::size_t number_by_bitmap(FeatureBitmap& bitmap, std::span<std::uint32_t> indices, std::uint32_t* columns,
                             std::uint32_t* occurrences);

}  // namespace sparsefit::cpu
