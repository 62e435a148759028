#include "backend/cpu/adam/feature_bitmap.hpp"

#include "linalg/dispatch.hpp"

// Compiled per instruction set for the sake of the instructions that count bits.
#undef HWY_TARGET_INCLUDE
#define HWY_TARGET_INCLUDE "backend/cpu/adam/feature_bitmap.cpp"
#include <hwy/foreach_target.h>
#include <hwy/highway.h>

HWY_BEFORE_NAMESPACE();
namespace sparsefit::HWY_NAMESPACE {

using namespace cpu;

HWY_INLINE std::uint64_t bit(std::size_t position) { return std::uint64_t{1} << position % 64; }
HWY_INLINE std::size_t lowest_bit(std::uint64_t word) { return static_cast<std::size_t>(__builtin_ctzll(word)); }
HWY_INLINE std::uint32_t count_bits(std::uint64_t word) {
  return static_cast<std::uint32_t>(__builtin_popcountll(word));
}

void flag(FeatureBitmap& bitmap, std::span<const std::uint32_t> indices) {
  std::uint64_t* __restrict flags = bitmap.flags.data();
  std::uint64_t* __restrict used_words = bitmap.used_words.data();
  for (const std::uint32_t column : indices) flags[column / 64] |= bit(column);
  if (bitmap.flags.size() > indices.size()) {
    for (const std::uint32_t column : indices) used_words[column / 4096] |= bit(column / 64);
    return;
  }
  for (std::size_t group = 0; group < bitmap.used_words.size(); ++group) {
    std::uint64_t used = 0;
    for (std::size_t word = 0; word < 64; ++word) used |= std::uint64_t{flags[group * 64 + word] != 0} << word;
    used_words[group] = used;
  }
}

std::size_t number(FeatureBitmap& bitmap, std::span<std::uint32_t> indices, std::uint32_t* __restrict columns,
                   std::uint32_t* __restrict occurrences) {
  flag(bitmap, indices);
  std::uint64_t* __restrict flags = bitmap.flags.data();
  std::uint64_t* __restrict used_words = bitmap.used_words.data();
  std::uint32_t* __restrict before = bitmap.flags_before.data();
  std::uint32_t count = 0;
  for (std::size_t group = 0, groups = bitmap.used_words.size(); group < groups; ++group) {
    if (used_words[group] == 0) continue;
    for (std::uint64_t used = std::exchange(used_words[group], 0); used != 0; used &= used - 1) {
      const std::size_t word = group * 64 + lowest_bit(used);
      before[word] = count;
      for (std::uint64_t set = flags[word]; set != 0; set &= set - 1) {
        columns[count++] = static_cast<std::uint32_t>(word * 64 + lowest_bit(set));
      }
    }
  }
  std::fill_n(occurrences, count, 0);
  for (std::uint32_t& index : indices) index = before[index / 64] + count_bits(flags[index / 64] & (bit(index) - 1));
  for (const std::uint32_t position : indices) ++occurrences[position];
  for (std::uint32_t at = 0; at < count; ++at) flags[columns[at] / 64] = 0;
  return count;
}

}  // namespace sparsefit::HWY_NAMESPACE
HWY_AFTER_NAMESPACE();

#if HWY_ONCE
namespace sparsefit::cpu {

std::size_t number_by_bitmap(FeatureBitmap& bitmap, std::span<std::uint32_t> indices, std::uint32_t* columns,
                             std::uint32_t* occurrences) {
  return SPARSEFIT_BEST(number)(bitmap, indices, columns, occurrences);
}

}  // namespace sparsefit::cpu
#endif
