#pragma once

#include "data/id_table.hpp"
#include "terms/term.hpp"

namespace sparsefit {

/// What the terms find in a batch. It may run on any thread.
void observe_terms(const Encoding& encoding, const Batch& batch, Observations& found);

/// Learns the terms' features from their observations. The levels that the encoding has already are a prior's.
class Vocabulary {
 public:
  explicit Vocabulary(const Encoding& start);

  /// In the order of the rows.
  void add(const Observations& found, std::size_t rows);
  [[nodiscard]] std::uint64_t bytes() const;

  struct Joined {
    std::size_t term, count;
    std::string spelling, level;  ///< one of them, and the level that took it
  };
  /// Writes the levels, their counts and the means, without the new levels of fewer than `least_rows` rows. A prior's
  /// keep their counts, and the new are brought to the same scale. Returns the terms that joined spellings.
  std::vector<Joined> write(std::uint64_t least_rows, Encoding& encoding) const;

 private:
  struct Tally {
    std::uint64_t rows, last_row;
  };
  const Encoding& start_;
  IdTable table_;
  Levels levels_;
  Buffer<std::uint32_t> terms_, numbers_;
  Buffer<Tally> tallies_;
  std::vector<Moments> moments_;
  std::vector<bool> is_hashed_;
  std::uint32_t hashed_term_ = 0;
  std::uint64_t rows_ = 0;
  std::uint64_t marks_ = 0;
  bool has_unspaced_text_ = false;
};

}  // namespace sparsefit
