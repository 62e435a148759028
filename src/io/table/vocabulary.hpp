#pragma once

#include "io/rows/id_table.hpp"
#include "io/table/term_levels.hpp"

namespace sparsefit {

/// The levels in one window's rows, with repeats.
struct Occurrences {
  struct Place {
    std::uint32_t term, row;
  };
  Buffer<std::uint64_t> keys;
  Buffer<Place> places;
  Levels levels;

  void clear() {
    keys.clear();
    places.clear();
    levels.clear();
  }
};

/// Counts the rows that have each level of an encoding's terms. The levels that it has already come first.
class Vocabulary {
 public:
  explicit Vocabulary(const Encoding& start);

  /// In the order of the rows.
  void add(const Occurrences& found, std::uint64_t rows_before);
  [[nodiscard]] std::uint64_t bytes() const;
  /// Writes the terms' levels and counts, without the new ones in fewer than `least_rows` rows. The old ones keep their
  /// counts, and the new are brought to the same scale. `missing` is per column.
  void write(std::uint64_t rows, std::uint64_t least_rows, std::span<const std::uint64_t> missing,
             Encoding& encoding) const;

 private:
  struct Tally {
    std::uint64_t rows, last_row;
  };
  const Encoding& start_;
  IdTable table_;
  Levels levels_;
  Buffer<std::uint32_t> terms_, numbers_;
  Buffer<Tally> tallies_;
};

}  // namespace sparsefit
