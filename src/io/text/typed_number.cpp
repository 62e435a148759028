#include "io/text/typed_number.hpp"

#include "base/text.hpp"
#include "cells/cell_format.hpp"
#include "cells/number_cell.hpp"

namespace sparsefit {

std::optional<double> parse_typed_number(std::string_view text) {
  text = unpadded(trimmed(text, " \t\""));
  Cell cell;
  if (!read_number(text, cell)) return parse_number(text);  // it may be infinite
  const auto [value, fault] = CellFormat().value_of(cell, text, Role::numeric);
  return fault == CellFormat::Fault::none ? std::optional(value) : std::nullopt;
}

bool is_heading(std::string_view text) {
  text = trimmed(text, " \t\"");
  return text.find_first_of("0123456789+-.?") != 0 && !CellParser().is_missing(text);
}

}  // namespace sparsefit
