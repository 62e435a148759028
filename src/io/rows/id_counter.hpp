#pragma once

#include <tbb/enumerable_thread_specific.h>

#include <atomic>

#include "io/rows/column_numbering.hpp"
#include "io/rows/row_stream.hpp"

namespace sparsefit {

/// Counts the feature ids of windows. Until the columns are known, an id stands as its number in one of several tables.
/// In table 0 a small id is its own number, and each thread has a hash table for the windows with larger ones.
class IdCounter {
 public:
  /// The entries of one window, among all.
  struct Stretch {
    std::uint64_t begin, end;
    std::size_t table;
  };

  /// On any thread.
  void count(const Window& window);
  /// In the order of the windows.
  std::span<const std::uint32_t> take_numbers(const Window& window);
  [[nodiscard]] const std::vector<Stretch>& stretches() const { return stretches_; }
  /// Empties the tables. The columns do not depend on which thread saw what.
  ColumnNumbering number_columns();

 private:
  struct Tally {
    std::size_t table;
    std::uint64_t entries = 0;
    IdTable hashed = {};
    Buffer<std::uint32_t> by_id = {};
  };
  struct Slot {
    Buffer<std::uint32_t> numbers;
    std::size_t table = 0;
  };
  std::atomic<std::size_t> tables_ = 1;
  tbb::enumerable_thread_specific<Tally> tallies_{[this] { return Tally{tables_++}; }};
  std::vector<Slot> slots_ = std::vector<Slot>(window_slots());
  std::vector<Stretch> stretches_;
};

}  // namespace sparsefit
