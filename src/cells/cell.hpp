#pragma once

#include <array>
#include <cstdint>
#include <string>
#include <string_view>
#include <vector>

namespace sparsefit {

enum class Form : std::uint8_t { missing, truth, number, date, word };

/// The ways in which a column may write its numbers or its dates.
enum Convention : std::uint8_t { kPoint, kComma, kDayFirst, kMonthFirst, kYearFirst, kStatedFormat, kUnsettled };
constexpr std::array<std::string_view, kUnsettled> kConventionNames{"point",       "comma",      "day-first",
                                                                    "month-first", "year-first", "stated"};

constexpr double kSecondsPerDay = 86400;

/// What a cell says by itself. A truth is 0 or 1, and a date is in seconds since 1970, in UTC if it names a zone.
struct Cell {
  Form form = Form::word;
  std::uint8_t fits = 0;     ///< a bit per convention under which it is valid
  std::uint8_t digits = 0;   ///< of a number, before its decimal mark; 2 for a date without its century
  bool is_doubtful = false;  ///< its readings differ, as those of 1,200 and 01/02/2024 do
  bool is_padded = false;    ///< 007; or a month that may be a season, as 2008-09 may
  bool has_fraction = false;
  bool is_grouped = false;
  bool is_bracketed = false;
  double value = 0;  ///< if it is doubtful, the reading with a decimal mark, or the first date
  std::string_view unit;
  std::array<double, kUnsettled> readings;  ///< set only for the conventions that fit

  void clear() {
    form = Form::word;
    fits = digits = 0;
    is_doubtful = is_padded = has_fraction = is_grouped = is_bracketed = false;
    unit = {};
  }
  [[nodiscard]] bool fits_in(std::size_t convention) const { return (fits >> convention & 1) != 0; }
  void add_reading(Convention convention, double reading) {
    if (fits == 0) value = reading;
    is_doubtful = is_doubtful || reading != value;
    readings[convention] = reading;
    fits = static_cast<std::uint8_t>(fits | 1 << convention);
  }
};

/// The one parser of cells.
class CellParser {
 public:
  CellParser() = default;
  /// `missing` has the marks beside the usual ones, and `date_format` is empty or one of strptime.
  CellParser(const std::vector<std::string>& missing, std::string date_format);

  /// The text has no padding. The cell's unit points into it.
  void read(std::string_view text, Cell& cell) const;
  [[nodiscard]] Cell read(std::string_view text) const {
    Cell cell;
    read(text, cell);
    return cell;
  }
  /// For a column of dates, where 20240131 is one too.
  [[nodiscard]] Cell read_as_date(std::string_view text) const;
  [[nodiscard]] bool is_missing(std::string_view text) const;
  [[nodiscard]] bool has_own_marks() const { return !missing_words_.empty(); }
  /// For a source that has numbers without text.
  [[nodiscard]] bool is_missing(double number) const;

 private:
  std::vector<std::string> missing_words_;
  std::vector<double> missing_numbers_;
  std::string date_format_;
};

std::string_view without_blanks(std::string_view text);

/// Without spaces, no-break spaces, line ends and byte-order marks at either end.
inline std::string_view unpadded(std::string_view text) {
  const auto is_plain = [](char byte) { return static_cast<signed char>(byte) > ' '; };
  return text.empty() || (is_plain(text.front()) && is_plain(text.back())) ? text : without_blanks(text);
}

/// Such as "Total" or "Grand total:".
bool names_a_total(std::string_view text);

/// Accounting's mark for zero, and other people's for a missing number.
bool is_dash(std::string_view text);

}  // namespace sparsefit
