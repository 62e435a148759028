#include "io/text/csv.hpp"

#include <algorithm>

#include "base/text.hpp"
#include "cells/number_cell.hpp"

namespace sparsefit {
namespace {

/// A number whose unit has no letter, since a spreadsheet takes one such as A$1 for a cell.
bool is_plain_amount(std::string_view text) {
  Cell cell;
  return read_number(text, cell) && !is_lettered_unit(cell.unit) &&
         std::ranges::none_of(cell.unit, [](char letter) { return letter >= 'A' && letter <= 'z'; });
}

bool is_formula(std::string_view cell) {
  cell = trimmed(cell, " ");
  if (cell.starts_with('+') || cell.starts_with('-')) return !is_plain_amount(cell);
  return cell.find_first_of("=@\t\r\n") == 0;
}

}  // namespace

std::string csv_quoted(std::string_view text) {
  std::string quoted = "\"";
  for (const char letter : text) quoted.append(letter == '"' ? 2 : 1, letter);
  return quoted + '"';
}

std::string csv_cell(std::string_view cell, bool verbatim) {
  std::string text = std::string(!verbatim && is_formula(cell) ? "'" : "").append(cell);
  return cell.find_first_of(",;\"\t\r\n") == std::string::npos ? text : csv_quoted(text);
}

std::string take_csv_cell(std::string_view& cells) {
  std::string cell;
  std::size_t at = 0;
  for (bool is_quoted = false; at < cells.size() && (is_quoted || cells[at] != ','); ++at) {
    if (cells[at] != '"' || (!is_quoted && at > 0)) cell += cells[at];
    if (cells[at] == '"') is_quoted = !is_quoted;
  }
  cells.remove_prefix(std::min(at + 1, cells.size()));
  return cell;
}

std::string csv_line(const std::vector<std::string>& cells, bool verbatim) {
  std::string line;
  for (const std::string& cell : cells) line += (&cell == cells.data() ? "" : ",") + csv_cell(cell, verbatim);
  return line + '\n';
}

bool names_csv_file(std::string_view path) { return folded(path).ends_with(".csv"); }

}  // namespace sparsefit
