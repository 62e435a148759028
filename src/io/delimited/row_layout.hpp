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

  /// Whether a record has as many cells as the first rows allow.
  [[nodiscard]] bool fits(const Cells& cells) const;
  /// What to say of the splitter's last record, which has too many cells or too few.
  [[nodiscard]] RowFault misfit(const Cells& cells, const RecordSplitter& splitter) const;
};

}  // namespace sparsefit
