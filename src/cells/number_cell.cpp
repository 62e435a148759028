#include "cells/number_cell.hpp"

#include <fmt/format.h>
#include <utf8proc.h>

#include <algorithm>
#include <cmath>

#include "base/text.hpp"
#include "base/words.hpp"

namespace sparsefit {
namespace {

constexpr std::size_t kLongestNumber = 400;
constexpr std::size_t kLongestUnit = 16;
constexpr std::array<std::string_view, 7> kGroupingMarks{",", ".", "'", "’", " ", "\xC2\xA0", "\xE2\x80\xAF"};

bool is_capital(char letter) { return letter >= 'A' && letter <= 'Z'; }
bool is_letter(char byte) { return is_capital(byte) || (byte >= 'a' && byte <= 'z') || (byte & 0x80) != 0; }

std::size_t count_digits(std::string_view text) {
  return static_cast<std::size_t>(std::ranges::find_if_not(text, is_digit) - text.begin());
}

bool take_front(std::string_view& text, std::string_view part) {
  if (!text.starts_with(part)) return false;
  text = unpadded(text.substr(part.size()));
  return true;
}

bool take_back(std::string_view& text, std::string_view part) {
  if (!text.ends_with(part)) return false;
  text = unpadded(text.substr(0, text.size() - part.size()));
  return true;
}

bool take_either_end(std::string_view& text, std::string_view part) {
  return take_front(text, part) || take_back(text, part);
}

bool read_usual_number(std::string_view text, Cell& cell) {
  const std::optional<ShortNumber> number = read_short_number(text);
  if (!number) return false;
  cell.add_reading(kPoint, number->value);
  if (number->decimals == 0 || number->is_doubtful()) cell.add_reading(kComma, number->without_point);
  cell.digits = static_cast<std::uint8_t>(number->digits);
  cell.is_padded = number->is_padded();
  cell.has_fraction = number->decimals > 0;
  return true;
}

/// The length of the digits that start the text, with the marks among them.
std::size_t length_of_figures(std::string_view text) {
  std::size_t length = count_digits(text);
  for (bool goes_on = true; goes_on;) {
    const std::string_view rest = text.substr(length);
    const auto mark = std::ranges::find_if(kGroupingMarks, [&](std::string_view own) { return rest.starts_with(own); });
    const std::size_t more = mark == kGroupingMarks.end() ? 0 : count_digits(rest.substr(mark->size()));
    goes_on = more > 0;
    if (goes_on) length += mark->size() + more;
  }
  return text.substr(length).starts_with('.') ? length + 1 : length;
}

std::size_t length_of_exponent(std::string_view text) {
  if (!text.starts_with('e') && !text.starts_with('E')) return 0;
  const std::size_t signed_length = text.substr(1, 1) == "+" || text.substr(1, 1) == "-" ? 2 : 1;
  const std::size_t digits = count_digits(text.substr(signed_length));
  return digits == 0 ? 0 : signed_length + digits;
}

/// Whether one mark parts the digits in threes or, as in India, in twos before the last three.
bool is_in_groups(std::string_view whole) {
  const std::size_t first = count_digits(whole);
  if (first == 0 || first > 3 || whole[0] == '0') return false;
  whole.remove_prefix(first);
  const std::string_view mark(whole.begin(), std::ranges::find_if(whole, is_digit));
  const std::size_t size = count_digits(whole.substr(mark.size()));
  if (size != 3 && (size != 2 || first > 2 || mark != ",")) return false;
  while (whole.starts_with(mark)) {
    whole.remove_prefix(mark.size());
    const std::size_t digits = count_digits(whole);
    whole.remove_prefix(digits);
    if (digits != (whole.empty() ? 3 : size)) return false;
  }
  return whole.empty();
}

struct Reading {
  double value;
  std::size_t digits;
  bool has_fraction, is_grouped;
};

std::optional<Reading> read_figures(std::string_view figures, char decimal, std::string_view exponent) {
  const std::string_view whole = figures.substr(0, figures.find(decimal));
  const std::string_view fraction = figures.substr(std::min(whole.size() + 1, figures.size()));
  const bool is_grouped = count_digits(whole) < whole.size();
  if (count_digits(fraction) < fraction.size() || (is_grouped && !is_in_groups(whole))) return std::nullopt;
  std::array<char, kLongestNumber + 8> plain;
  char* const point = std::ranges::copy_if(whole, plain.data(), is_digit).out;
  *point = '.';
  char* const end = std::ranges::copy(exponent, std::ranges::copy(fraction, point + 1).out).out;
  const auto value = parse_number({plain.data(), end});
  if (!value || !std::isfinite(*value)) return std::nullopt;
  return Reading{*value, static_cast<std::size_t>(point - plain.data()), whole.size() < figures.size(), is_grouped};
}

bool is_unit(std::string_view text) {
  if (text == "%" || is_currency(text)) return true;
  if (text.ends_with("m2") || text.ends_with("m3") || text.ends_with("ft2")) text.remove_suffix(1);
  const bool is_ordinal = text == "st" || text == "nd" || text == "rd" || text == "th";
  return text.size() <= kLongestUnit && is_letter(text[0]) && !is_ordinal && std::ranges::all_of(text, [](char byte) {
           return is_letter(byte) || byte == '/' || byte == '.' || byte == ' ';
         });
}

/// Reads the sign, the brackets and the unit from the texts around the figures. Returns the sign, or 0.
int read_surroundings(std::string_view before, std::string_view after, Cell& cell) {
  cell.is_bracketed = take_either_end(before, "(");
  if (cell.is_bracketed != take_either_end(after, ")")) return 0;
  const bool is_negative =
      cell.is_bracketed || take_either_end(before, "-") || take_either_end(before, "−") || take_either_end(before, "–");
  if (!is_negative) take_either_end(before, "+");
  if (!before.empty() && !(is_currency(before) || (before == "%" && after.empty()))) return 0;
  if (!before.empty()) take_front(after, "/");  // $900/mo
  if (!after.empty() && !is_unit(after)) return 0;
  cell.unit = after.empty() ? before : after;
  return is_negative ? -1 : 1;
}

/// "$ -"
bool read_accounting_zero(std::string_view text, Cell& cell) {
  if (!(take_either_end(text, "-") || take_either_end(text, "–")) || !is_currency(text)) return false;
  cell.unit = text;
  cell.digits = 1;
  for (const Convention convention : {kPoint, kComma}) cell.add_reading(convention, 0);
  return true;
}

bool read_formatted_number(std::string_view text, Cell& cell) {
  if (text.size() > kLongestNumber) return false;
  auto start = static_cast<std::size_t>(std::ranges::find_if(text, is_digit) - text.begin());
  if (start == text.size()) return read_accounting_zero(text, cell);
  if (start > 0 && (text[start - 1] == '.' || text[start - 1] == ',') &&
      (start == 1 || !is_currency(text.substr(0, start))))
    --start;
  const std::string_view figures = text.substr(start, length_of_figures(text.substr(start)));
  const std::string_view rest = text.substr(start + figures.size());
  const std::string_view exponent = rest.substr(0, length_of_exponent(rest));
  Cell found;
  const int sign = read_surroundings(unpadded(text.substr(0, start)), unpadded(rest.substr(exponent.size())), found);
  const bool is_percent = found.unit == "%";
  const bool is_numbered_item = figures.ends_with('.') && !rest.empty() && exponent.empty();  // 1. Married
  if (sign == 0 || is_numbered_item || (is_percent && !exponent.empty())) return false;
  // The first reading is the cell's value, so a lone mark is tried as a decimal one first.
  const bool has_comma = figures.find(',') != std::string_view::npos;
  for (const Convention convention : {has_comma ? kComma : kPoint, has_comma ? kPoint : kComma}) {
    const auto reading = read_figures(figures, convention == kPoint ? '.' : ',', is_percent ? "e-2" : exponent);
    if (!reading || (reading->is_grouped && !exponent.empty())) continue;
    if (found.fits == 0) {
      found.digits = static_cast<std::uint8_t>(std::min<std::size_t>(reading->digits, UINT8_MAX));
      found.has_fraction = reading->has_fraction || !exponent.empty();
      found.is_grouped = reading->is_grouped;
    }
    found.add_reading(convention, sign * reading->value + 0.0);
  }
  if (found.fits == 0) return false;
  found.is_padded = found.digits > 1 && figures[0] == '0';
  cell = found;
  return true;
}

}  // namespace

bool read_number(std::string_view text, Cell& cell) {
  if (text.empty() || !(read_usual_number(text, cell) || read_formatted_number(text, cell))) return false;
  cell.form = Form::number;
  return true;
}

bool is_currency(std::string_view unit) {
  constexpr std::array<std::string_view, 26> kNames{"USD", "EUR", "GBP", "CHF", "JPY", "CNY", "INR", "CAD", "AUD",
                                                    "NZD", "SEK", "NOK", "DKK", "PLN", "CZK", "HUF", "BRL", "MXN",
                                                    "ZAR", "Rs",  "Rs.", "Fr.", "kr",  "kr.", "zł",  "Kč"};
  if (std::ranges::count(kNames, unit) > 0) return true;
  for (int letters = 0; letters < 3 && !unit.empty() && is_capital(unit[0]); ++letters) unit.remove_prefix(1);  // US$
  return !unit.empty() && utf8proc_category(take_character(unit)) == UTF8PROC_CATEGORY_SC && unit.empty();
}

bool is_lettered_unit(std::string_view unit) { return !unit.empty() && unit != "%" && !is_currency(unit); }

std::string unit_named(std::string_view unit) {
  if (unit.size() <= 2 || is_currency(unit)) return std::string(unit);  // mg and Mg differ
  std::string name = folded(unit);
  if (name.ends_with('s') && !name.ends_with("/s")) name.pop_back();
  return name;
}

std::string spell_number(double value) {
  const bool is_whole = value == std::trunc(value) && std::fabs(value) < 0x1p63;
  return is_whole ? fmt::format_int(static_cast<std::int64_t>(value)).str() : fmt::format("{}", value);
}

}  // namespace sparsefit
