#pragma once

#include <string>
#include <vector>

// Every cell of text in a CSV file goes through here.
namespace sparsefit {

/// In quotes, with its own quotes doubled.
std::string csv_quoted(std::string_view text);

/// Quoted where that is needed. Unless it is `verbatim`, text that a spreadsheet would run as a formula gets a leading
/// apostrophe. A number never does, whatever its decimal and grouping marks.
std::string csv_cell(std::string_view cell, bool verbatim);

/// Takes a cell that csv_cell wrote verbatim, and the comma after it, from the front of the text.
std::string take_csv_cell(std::string_view& cells);

std::string csv_line(const std::vector<std::string>& cells, bool verbatim);

/// Whether the name ends in .csv, in any letter case.
bool names_csv_file(std::string_view path);

}  // namespace sparsefit
