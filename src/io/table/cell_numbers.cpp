#include "io/table/cell_numbers.hpp"

#include <fmt/format.h>

#include <algorithm>
#include <array>
#include <cmath>

#include "base/text.hpp"

namespace sparsefit {
namespace {

constexpr auto kNowhere = std::string_view::npos;
constexpr std::string_view kDigits = "0123456789";
constexpr std::string_view kUnicodeMinus = "\xE2\x88\x92";
/// So many digits are exact in a double.
constexpr std::size_t kExactDigits = 15;

bool is_figure(char letter) { return static_cast<unsigned>(letter - '0') < 10; }

bool is_usual_missing_mark(std::string_view cell) {
  constexpr std::array<std::string_view, 7> kMarks{"na", "nan", "n/a", "null", "none", "#n/a", "<na>"};
  const auto lower = [](char letter) {
    return letter >= 'A' && letter <= 'Z' ? static_cast<char>(letter + ('a' - 'A')) : letter;
  };
  return cell.size() <= 4 &&
         std::ranges::any_of(kMarks, [&](std::string_view mark) { return std::ranges::equal(cell, mark, {}, lower); });
}

/// Whether one to three digits, not from 0, come before the first mark, and exactly three after it.
bool starts_with_a_group(std::string_view text) {
  const std::size_t mark = text.find_first_not_of(kDigits);
  const std::size_t next = text.find_first_of(kDigits, mark);
  return mark >= 1 && mark <= 3 && text[0] != '0' && next != kNowhere &&
         std::min(text.find_first_not_of(kDigits, next), text.size()) == next + 3;
}

bool is_formatted_number(std::string_view cell) {
  const std::string_view bare = trimmed(cell, "+-$%() \xE2\x82\xAC\xC2\xA3\xA0");  // with € and £
  if (bare.empty() || bare.find_first_not_of("0123456789.,' \xC2\xA0\xE2\x80\xAF") != kNowhere) return false;
  const bool has_unit = cell.find_first_of("$%\xAC\xA3") != kNowhere;
  return is_figure(bare.back()) && (has_unit || starts_with_a_group(bare));
}

CellNumber read_decimal(std::string_view cell) {
  const std::size_t comma = cell.find(',');
  std::string rewritten;
  if (comma != kNowhere || cell.starts_with(kUnicodeMinus)) {
    rewritten = cell;
    if (comma != kNowhere) rewritten[comma] = '.';
    if (cell.starts_with(kUnicodeMinus)) rewritten.replace(0, kUnicodeMinus.size(), "-");
  }
  const std::string_view text = rewritten.empty() ? cell : rewritten;
  const double value = parse_number(text).value_or(NAN);
  if (!std::isfinite(value)) return {is_formatted_number(cell) ? kFormatted : kWord};
  const std::string_view digits = text.substr(is_figure(text[0]) || text[0] == '.' ? 0 : 1);
  const std::size_t point = digits.find('.');
  if (point == kNowhere) return {text[0] == '0' && text.size() > 1 && is_figure(text[1]) ? kCode : kPlain, value};
  const bool is_doubtful = point + 4 == digits.size() && starts_with_a_group(digits);
  if (comma == kNowhere) return {is_doubtful ? kDoubtfulPoint : kPoint, value};
  return {is_doubtful ? kDoubtfulComma : kComma, value};
}

CellNumber read_form(std::string_view cell) {
  if (cell.empty()) return {kMissing};
  std::size_t at = cell[0] == '-' ? 1 : 0;
  std::uint64_t whole = 0;
  for (; at < cell.size() && is_figure(cell[at]); ++at) whole = 10 * whole + static_cast<unsigned>(cell[at] - '0');
  if (at == cell.size() && at <= kExactDigits && is_figure(cell.back()))
    return {cell[0] == '0' && at > 1 ? kCode : kPlain,
            cell[0] == '-' ? -static_cast<double>(whole) : static_cast<double>(whole)};
  if (at == 0 && is_usual_missing_mark(cell)) return {kMissing};
  return cell[0] >= 'A' && cell[0] <= 'z' ? CellNumber{kWord} : read_decimal(cell);
}

}  // namespace

CellReader::CellReader(std::span<const std::string> missing) : words_(missing) {
  for (const std::string& mark : missing) {
    if (const auto number = parse_number(mark)) numbers_.push_back(*number);
  }
}

CellNumber CellReader::read(std::string_view cell) const {
  const CellNumber found = read_form(cell);
  if (words_.empty()) return found;
  const bool is_marked =
      found.form < kFormatted ? std::ranges::count(numbers_, found.value) > 0 : std::ranges::count(words_, cell) > 0;
  return is_marked ? CellNumber{kMissing} : found;
}

std::string explain_no_number(std::string_view cell, Form form, std::string_view column, bool may_be_category) {
  const std::string start = fmt::format("{} in the column {}", quote(cell), quote(column));
  const std::string_view otherwise =
      may_be_category ? " If the column holds categories, pass it to --categorical." : "";
  if (form == kMissing) return fmt::format("{}: the number is missing. Fill it in, or remove the row.", start);
  if (form == kWord)
    return fmt::format(
        "{}: not a finite number, as the column's cells must be. Correct it or, if it marks a missing number, pass it "
        "to --missing.{}",
        start, otherwise);
  if (form == kFormatted)
    return fmt::format(
        "{}: the number has grouping marks or a unit, which are never stripped. Save it as a plain number.{}", start,
        otherwise);
  const char mark = form == kComma || form == kDoubtfulComma ? ',' : '.';
  return fmt::format(
      "{}: the '{}' may be a decimal mark or may group digits. Pass --decimal '{}', or save numbers without "
      "grouping.{}",
      start, mark, mark, otherwise);
}

}  // namespace sparsefit
