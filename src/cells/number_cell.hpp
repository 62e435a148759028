#pragma once

#include "cells/cell.hpp"

namespace sparsefit {

/// So many digits are exact in a double.
constexpr std::size_t kExactDigits = 15;

/// Fills a fresh cell if the text is a finite number. It may have grouping marks, a decimal comma, a currency or a
/// unit, and accounting's brackets or dash. 12% is 0.12.
bool read_number(std::string_view text, Cell& cell);

bool is_currency(std::string_view unit);

/// One spelling for a unit in any letter case, and for its plural.
std::string unit_named(std::string_view unit);

/// The shortest text that reads as this number. A whole number of up to 19 digits has no point or exponent.
std::string spell_number(double value);

}  // namespace sparsefit
