#pragma once

#include <cstddef>

namespace sparsefit {

constexpr std::size_t kMostTerms = 6;

/// An operation is called as op(row, row · width + k) for every row and every k below `width`.
struct Extent {
  std::size_t rows;
  std::size_t width;
};

/// One element's contributions: `Sums` that are added up, then `Maxima` (not negative) whose largest is kept.
template <std::size_t Sums, std::size_t Maxima = 0>
struct Terms {
  static constexpr std::size_t kSums = Sums;
  static constexpr std::size_t kCount = Sums + Maxima;
  static_assert(kCount <= kMostTerms);
  double value[kCount > 0 ? kCount : 1];  // NOLINT(modernize-avoid-c-arrays): std::array is host-only
};

using NoTerms = Terms<0>;

}  // namespace sparsefit
