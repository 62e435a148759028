#pragma once

#include "io/delimited/row_layout.hpp"

namespace sparsefit {

/// Rows with fewer cells than the first rows allow. Several have left out empty ones, but one or two were rather cut.
struct ShortRows {
  std::uint64_t count = 0;
  RowFault first = {};
};

/// Turns whole records into columns. It keeps its memory from one window to the next.
class RowSplitter {
 public:
  /// Fills the batch's lines, and its columns from the cells at `places`. Returns the number of lines. It throws
  /// RowFault with the rows before that complete. With `is_end`, the empty rows at the end are none.
  std::uint64_t split(std::string_view text, const RowLayout& layout, std::span<const std::size_t> places, bool is_end,
                      SourceBatch& batch);

  ShortRows short_rows;  ///< of the last text

 private:
  void check_length(const Cells& cells, const RowLayout& layout, const RecordSplitter& splitter);
  /// Finds the delimiters, the line ends and the quotes.
  void find_marks(std::string_view text, char delimiter);

  Buffer<std::uint32_t> marks_;
  Buffer<std::uint32_t> stops_;  ///< the places in marks_ of those that are no delimiters
  Buffer<char> unquoted_;
  std::pair<std::uint64_t, std::size_t> last_short_;  ///< the line after the last short row, and its cells
};

}  // namespace sparsefit
