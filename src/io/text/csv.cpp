#include "io/text/csv.hpp"

#include <cmath>

#include "base/text.hpp"

namespace sparsefit {

std::string csv_line(const std::vector<std::string>& cells) {
  std::string line;
  for (const std::string& cell : cells) {
    if (&cell != cells.data()) line += ',';
    const std::size_t first = cell.find_first_not_of(' ');
    const bool is_formula = first != std::string::npos &&
                            std::string_view("=+-@\t\r").find(cell[first]) != std::string_view::npos &&
                            !std::isfinite(parse_number(cell).value_or(NAN));
    const bool is_quoted = cell.find_first_of(",;\"\t\r\n") != std::string::npos;
    if (is_quoted) line += '"';
    if (is_formula) line += '\'';
    for (const char letter : cell) line.append(letter == '"' ? 2 : 1, letter);
    if (is_quoted) line += '"';
  }
  return line + '\n';
}

}  // namespace sparsefit
