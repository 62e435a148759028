#pragma once

#include "io/rows/id_table.hpp"
#include "io/table/term_levels.hpp"

namespace sparsefit {

/// What the terms found in one window's rows, a piece per row and term.
struct TermPieces {
  struct Piece {
    std::size_t end;  ///< of its keys
    double value;     ///< of a number, where NaN is a missing one; or the factor of a level
  };
  Buffer<std::uint64_t> keys;
  Buffer<Piece> pieces;
  Buffer<std::uint32_t> numbers;  ///< scratch
  std::uint64_t unseen = 0;       ///< the keys that are no features
};

/// Turns pieces into features. It looks up a window's keys together, so that their cache misses overlap.
class FeatureEncoder {
 public:
  explicit FeatureEncoder(const Encoding& encoding);

  [[nodiscard]] const LevelKeys& keys() const { return keys_; }
  /// Appends the ids, values and offsets of so many rows.
  void encode(TermPieces& found, std::size_t count, ParsedRows& rows) const;

 private:
  void add_text(std::span<std::uint32_t> numbers, ParsedRows& rows) const;
  void scale_to_unit_length(std::size_t first, ParsedRows& rows) const;

  const Encoding& encoding_;
  LevelKeys keys_;
  IdTable table_;
  Buffer<double> rarities_;  ///< per feature, its inverse document frequency, if that is used
};

}  // namespace sparsefit
