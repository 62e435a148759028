#include "cells/cell_format.hpp"

#include <fmt/format.h>

#include <cmath>

#include "base/text.hpp"
#include "cells/date_cell.hpp"
#include "cells/number_cell.hpp"

namespace sparsefit {
namespace {

/// A bare number suits any column, and a share or an amount of money suits one without a unit.
bool suits_unit(std::string_view own, const std::string& unit) {
  return own.empty() || own == unit || (unit.empty() ? !is_lettered_unit(own) : unit_named(own) == unit);
}

std::string explain_doubtful_date(std::string_view text, const Cell& cell) {
  const char mark = text[std::min(text.find_first_of("/.-"), text.size() - 1)];
  const std::size_t last_mark = text.find(mark, text.find(mark) + 1);
  const char year = text.substr(last_mark + 1, 4).find_first_not_of("0123456789") == std::string_view::npos &&
                            text.size() >= last_mark + 5
                        ? 'Y'
                        : 'y';
  const std::array formats{fmt::format("%d{0}%m{0}%{1}", mark, year), fmt::format("%m{0}%d{0}%{1}", mark, year),
                           fmt::format("%y{0}%m{0}%d", mark)};
  std::string readings;
  for (const Convention order : {kDayFirst, kMonthFirst, kYearFirst}) {
    if (!cell.fits_in(order)) continue;
    readings += fmt::format("{}{} (‹date_format› '{}')", readings.empty() ? "" : " or ",
                            spell_date(cell.readings[order]), formats[order - kDayFirst]);
  }
  return fmt::format(
      "the column's other dates do not settle whether it is {}. Pass one of those, if all have one order.", readings);
}

}  // namespace

CellFormat::Value CellFormat::value_of(const Cell& cell, std::string_view text, Role role) const {
  if (cell.form == Form::missing) return {NAN};
  const bool is_number = role == Role::numeric;
  if (cell.form != (is_number ? Form::number : Form::date)) {
    if (is_number && dash_is_zero && is_dash(text)) return {0};
    return is_number && cell.form == Form::truth ? Value{cell.value} : Value{NAN, Fault::word};
  }
  if (!suits_unit(cell.unit, unit)) return {NAN, Fault::other_unit};
  const bool fits = convention != kUnsettled && cell.fits_in(convention);
  if (is_stated && is_number && !fits) return {NAN, Fault::misfit};
  if (!cell.is_doubtful) return {cell.value};
  if (!fits || (is_number && !may_group && cell.readings[convention] != cell.value)) return {NAN, Fault::doubtful};
  return {cell.readings[convention]};
}

std::string explain_cell(std::string_view text, const Cell& cell, CellFormat::Fault fault, std::string_view column,
                         Role role, const CellFormat& format, bool may_change_role) {
  using enum CellFormat::Fault;
  const bool is_number = role == Role::numeric;
  std::string cause;
  if (fault == doubtful && !is_number) {
    cause = explain_doubtful_date(text, cell);
  } else if (fault == doubtful) {
    cause = fmt::format(
        "the file does not show whether it is {} (‹decimal› '.') or {} (‹decimal› ','), since the mark may be for "
        "grouping. Pass one of those.",
        spell_number(cell.readings[kPoint]), spell_number(cell.readings[kComma]));
  } else if (fault == misfit) {
    cause = fmt::format("not a number with the decimal mark '{}'. Correct it, or change ‹decimal›.",
                        format.convention == kPoint ? '.' : ',');
  } else if (fault == other_unit) {
    const auto named = [](std::string_view unit) { return unit.empty() ? "no unit" : "the unit " + quote(unit); };
    cause = fmt::format("it has {}, but the column's numbers have {}. Use one unit throughout.", named(cell.unit),
                        named(format.unit));
  } else {
    cause = fmt::format(
        "not a {}, as the column's other cells are. Correct it or, if it marks a missing one, pass it to ‹missing›.{}",
        is_number ? "finite number" : "date of the years 1000 to 2998",
        is_number ? "" : " For another spelling, pass ‹date_format›.");
  }
  if (may_change_role && is_number && (fault == word || fault == other_unit))
    cause += " To take all such cells as missing, pass the column to ‹numeric›.";
  if (may_change_role) cause += " If the column holds categories, pass it to ‹categorical›.";
  return fmt::format("{} in the column {}: {}", quote(text), quote(column), cause);
}

}  // namespace sparsefit
