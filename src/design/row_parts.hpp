#pragma once

#include <algorithm>
#include <bit>
#include <vector>

#include "design/blocks.hpp"

namespace sparsefit {

/// Clearing and merging a cell costs about a sixth of a part's time if it has so many entries.
constexpr std::size_t kEntriesPerCell = 6;
/// A smaller part is over before another thread has started.
constexpr std::size_t kLeastPartEntries = 1 << 16;
/// One per core of a large machine; but a disk follows only a few streams.
constexpr std::uint64_t kMostParts = 64;
constexpr std::uint64_t kMostPagedParts = 4;

/// The `parts` + 1 boundaries that cut the rows into runs of about equal work.
inline std::vector<std::size_t> cut_rows(const Blocks& matrix, std::size_t parts) {
  const auto work_before = [&](std::size_t row) {
    const std::uint64_t* offsets = matrix.sparse.offsets;
    return (matrix.has_sparse() ? offsets[row] - offsets[0] : 0) + (2 + matrix.bands.count + matrix.dense.width) * row;
  };
  const std::uint64_t share = divide_up<std::uint64_t>(work_before(matrix.rows), parts);
  std::vector<std::size_t> cuts(parts + 1, matrix.rows);
  for (std::size_t part = 0; part < parts; ++part) {
    std::size_t low = 0;
    for (std::size_t high = matrix.rows; low < high;) {
      const std::size_t middle = (low + high) / 2;
      if (work_before(middle) < part * share) {
        low = middle + 1;
      } else {
        high = middle;
      }
    }
    cuts[part] = low;
  }
  return cuts;
}

/// How many private copies of a per-column array are worth their clearing and merging. The answer must
/// not depend on the thread count, because it fixes the order of additions.
inline std::size_t scatter_parts(const Blocks& matrix) {
  const std::uint64_t affordable =
      matrix.nonzeros() / std::max<std::size_t>(kEntriesPerCell * matrix.columns, kLeastPartEntries);
  return std::bit_floor(std::clamp<std::uint64_t>(affordable, 1, matrix.paged == 0 ? kMostParts : kMostPagedParts));
}

}  // namespace sparsefit
