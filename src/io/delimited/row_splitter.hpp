#pragma once

#include "io/delimited/row_layout.hpp"

namespace sparsefit {

/// Turns whole records into columns. It keeps its memory from one window to the next.
class RowSplitter {
 public:
  /// Fills the batch's lines, and its columns from the cells at `places`. Returns the number of lines. It throws
  /// TextFault with the rows before that complete. With `is_end`, the empty rows at the end are none.
  std::uint64_t split(std::string_view text, const RowLayout& layout, std::span<const std::size_t> places, bool is_end,
                      SourceBatch& batch);

 private:
  /// Finds the delimiters, the line ends and the quotes.
  void find_marks(std::string_view text, char delimiter);

  Buffer<std::uint32_t> marks_;
  Buffer<std::uint32_t> stops_;  ///< the places in marks_ of those that are no delimiters
  Buffer<char> unquoted_;
};

}  // namespace sparsefit
