#pragma once

#include "io/delimited/row_layout.hpp"
#include "io/stream/line_windows.hpp"

namespace sparsefit {

/// What the first lines of a file show.
struct TableStart {
  ColumnNames names;
  RowLayout layout;
  bool has_wanted_names = false;
  std::uint64_t header_line = 0;  ///< from 0
  std::uint64_t lines = 0;        ///< before the rows
  std::size_t sample_bytes = 0;   ///< of the first rows, whatever the size of the windows
};

/// Reads past the title and the header, and leaves the lines that came with them in `text`. `dialect` is the user's,
/// which comes before the file, as that comes before the model's. Throws RowFault and BrokenStream.
TableStart read_table_start(LineWindows& windows, const Expected& expected, const Dialect& dialect, Buffer<char>& text);

}  // namespace sparsefit
