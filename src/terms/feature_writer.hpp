#pragma once

#include <vector>

#include "runtime/buffer.hpp"

namespace sparsefit {

/// Takes a batch's features term by term, and gives them row by row. An entry of value 0 is none.
class FeatureWriter {
 public:
  struct Entry {
    std::uint32_t number;  ///< the feature's id less one
    double value;
  };

  void start(std::size_t rows);
  /// A block with one entry per row, to be filled before the next is asked for.
  std::span<Entry> add_band();
  /// A block with any number. Each row's entries are added, and then the row is ended.
  void add_ragged_block();
  void add(std::uint32_t number, double value) { entries_.push_back({number, value}); }
  /// Those of the row that is being written.
  [[nodiscard]] std::span<Entry> open_row() { return {entries_.data() + bounds_.end()[-1], entries_.end()}; }
  void end_row() { bounds_.push_back(entries_.size()); }

  /// Appends the rows. With `may_repeat`, it sorts each one and adds up the values of equal ids.
  void write(bool may_repeat, Buffer<std::uint64_t>& offsets, Buffer<std::uint64_t>& ids, Buffer<double>& values) const;

 private:
  struct Block {
    std::size_t first;  ///< in entries_ or, if it is ragged, in bounds_
    bool is_ragged;
  };
  std::size_t rows_ = 0;
  std::vector<Block> blocks_;
  Buffer<Entry> entries_;
  Buffer<std::size_t> bounds_;
};

}  // namespace sparsefit
