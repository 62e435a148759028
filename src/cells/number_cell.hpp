#pragma once

#include <optional>

#include "cells/cell.hpp"

namespace sparsefit {

/// So many digits are exact in a double.
constexpr std::size_t kExactDigits = 15;

inline bool is_digit(char letter) { return static_cast<unsigned>(letter - '0') < 10; }

/// The usual number: perhaps a minus, up to 15 digits, and perhaps a point among them.
struct ShortNumber {
  double value, without_point;
  std::size_t digits, decimals;
  bool starts_with_zero;

  [[nodiscard]] bool is_padded() const { return starts_with_zero && digits > 1; }
  [[nodiscard]] bool is_doubtful() const { return decimals == 3 && digits <= 3 && !starts_with_zero; }
};

/// The quotient of two exact doubles is rounded once, so it is the nearest to the text.
inline std::optional<ShortNumber> read_short_number(std::string_view text) {
  static constexpr std::array<double, kExactDigits + 1> kPowers{1,   1e1, 1e2,  1e3,  1e4,  1e5,  1e6,  1e7,
                                                                1e8, 1e9, 1e10, 1e11, 1e12, 1e13, 1e14, 1e15};
  const bool is_negative = text.starts_with('-');
  const char* const first = text.data() + (is_negative ? 1 : 0);
  const char* const end = text.data() + text.size();
  const char* at = first;
  std::uint64_t whole = 0;
  for (; at < end && is_digit(*at); ++at) whole = 10 * whole + static_cast<unsigned>(*at - '0');
  const auto digits = static_cast<std::size_t>(at - first);
  std::size_t decimals = 0;
  if (end - at > 1 && *at == '.') {
    for (++at; at < end && is_digit(*at); ++at, ++decimals) whole = 10 * whole + static_cast<unsigned>(*at - '0');
  }
  if (at < end || digits == 0 || digits + decimals > kExactDigits) return std::nullopt;
  const auto all = static_cast<double>(static_cast<std::int64_t>(is_negative ? 0 - whole : whole));
  return ShortNumber{decimals == 0 ? all : all / kPowers[decimals], all, digits, decimals, *first == '0'};
}

/// Fills a fresh cell if the text is a finite number. It may have grouping marks, a decimal comma, a currency or a
/// unit, and accounting's brackets or dash. 12% is 0.12.
bool read_number(std::string_view text, Cell& cell);

bool is_currency(std::string_view unit);

/// Any unit but a per cent sign or a currency. Only such letters may make a number a name, as in 4WD.
bool is_lettered_unit(std::string_view unit);

/// One spelling for a unit in any letter case, and for its plural.
std::string unit_named(std::string_view unit);

/// The shortest text that reads as this number. A whole number of up to 19 digits has no point or exponent.
std::string spell_number(double value);

}  // namespace sparsefit
