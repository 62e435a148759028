#pragma once

#include "io/delimited/header_search.hpp"

namespace sparsefit {

/// How a file's rows are written, as its header and its first rows show.
struct RowLayout {
  Syntax syntax;
  std::vector<std::string> names;   ///< per cell of a row
  std::vector<std::string> header;  ///< as a repeated one would have them; empty if there is none
  std::size_t usual_cells = 0;      ///< of most rows, empty ones at the end included

  /// `sample` has the first whole lines after the header.
  RowLayout(const Heading& heading, bool has_header, std::string_view sample);
  RowLayout() = default;

  /// Throws TextFault unless the splitter's last record has a row's number of cells.
  void check(const Cells& cells, const RecordSplitter& splitter) const;
};

}  // namespace sparsefit
