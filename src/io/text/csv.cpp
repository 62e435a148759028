#include "io/text/csv.hpp"

#include <cmath>

#include "base/text.hpp"

namespace sparsefit {

std::string csv_cell(std::string_view cell) {
  const std::size_t first = cell.find_first_not_of(' ');
  const bool is_formula = first != std::string::npos &&
                          std::string_view("=+-@\t\r").find(cell[first]) != std::string_view::npos &&
                          !std::isfinite(parse_number(cell).value_or(NAN));
  std::string text = is_formula ? "'" : "";
  for (const char letter : cell) text.append(letter == '"' ? 2 : 1, letter);
  return cell.find_first_of(",;\"\t\r\n") == std::string::npos ? text : '"' + text + '"';
}

std::string csv_line(const std::vector<std::string>& cells) {
  std::string line;
  for (const std::string& cell : cells) line += (&cell == cells.data() ? "" : ",") + csv_cell(cell);
  return line + '\n';
}

}  // namespace sparsefit
