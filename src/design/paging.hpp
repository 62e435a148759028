#pragma once

#include <functional>
#include <random>
#include <span>
#include <vector>

#include "design/sparse_matrix.hpp"

// A paged matrix is a mapped file larger than memory. These do nothing special for any other.
namespace sparsefit {

/// How a mapped file is held. Zeros mean all of it in memory.
struct Storage {
  std::uint64_t paged_bytes = 0;    ///< see SparseView::paged
  std::uint64_t least_spilled = 0;  ///< see SpillSpace
};
using StoragePlanner = std::function<Storage(std::uint64_t file_bytes, std::uint64_t rows)>;

/// Starts reading these rows from the disk.
void fetch_rows(const SparseView& matrix, std::size_t begin, std::size_t end);
/// Lets their pages go.
void release_rows(const SparseView& matrix, std::size_t begin, std::size_t end);

/// The same for any matrix, for rows that will not be read again. Their entries are lost unless they are in a file.
void discard_rows(const SparseView& matrix, std::size_t begin, std::size_t end);

/// The number of rows that take about this many bytes; at least 1.
std::size_t rows_in(const SparseView& matrix, std::uint64_t bytes);

/// Calls body(first, last) on blocks that cover the rows [begin, end), fetching the next during each.
template <class Body>
void for_row_blocks(const SparseView& matrix, std::size_t begin, std::size_t end, const Body& body) {
  if (matrix.paged == 0) return body(begin, end);
  const std::size_t block = rows_in(matrix, matrix.paged / 16);
  fetch_rows(matrix, begin, std::min(begin + block, end));
  for (; begin < end; begin += block) {
    const std::size_t stop = std::min(begin + block, end);
    fetch_rows(matrix, stop, std::min(stop + block, end));
    body(begin, stop);
    release_rows(matrix, begin, stop);
  }
}

/// A random order of all rows that a disk can follow: the file is cut into runs, and random runs are grouped so
/// that a group fits in memory. The caller shuffles within a group. A matrix in memory is one group of one run.
class RowGroups {
 public:
  struct Run {
    std::size_t begin, end;
  };
  /// Runs start at multiples of `alignment`.
  RowGroups(const SparseView& matrix, std::size_t alignment, std::mt19937_64* shuffler);

  [[nodiscard]] std::size_t size() const { return divide_up(runs_.size(), kRunsPerGroup); }
  [[nodiscard]] std::span<const Run> operator[](std::size_t group) const;
  /// Call on starting each group, in order: releases the one before and fetches the one after.
  void enter(std::size_t group) const;

 private:
  static constexpr std::size_t kRunsPerGroup = 64;
  SparseView matrix_;
  std::vector<Run> runs_;
};

}  // namespace sparsefit
