#include "io/text/csv.hpp"

#include <algorithm>

#include "base/text.hpp"

namespace sparsefit {
namespace {

constexpr std::string_view kDecimalDigits = "0123456789";

/// For the text after a sign: digits with marks among them, and perhaps a currency, an exponent or a per cent sign.
bool is_plain_amount(std::string_view text) {
  const auto take = [&](std::initializer_list<std::string_view> choices) {
    const auto* found = std::ranges::find_if(choices, [&](std::string_view one) { return text.starts_with(one); });
    if (found != choices.end()) text.remove_prefix(found->size());
    return found != choices.end();
  };
  const auto take_digits = [&] {
    const std::size_t count = std::min(text.find_first_not_of(kDecimalDigits), text.size());
    text.remove_prefix(count);
    return count;
  };
  const auto take_space = [&] { return take({" ", "\u00A0", "\u202F"}); };
  take({"$", "€", "£", "¥"});
  std::size_t digits = take_digits();
  while (!text.empty()) {
    if (take({".", ",", "'"})) {
      digits += take_digits();
    } else if (!take_space()) {
      break;
    } else if (const std::size_t group = take_digits(); group != 0 && group != 3) {
      return false;  // such as a telephone number
    }
  }
  if (take({"e-", "e+", "e", "E-", "E+", "E"}) && take_digits() == 0) return false;
  take({"%", "$", "€", "£", "¥"});
  return digits > 0 && text.empty();
}

bool is_formula(std::string_view cell) {
  cell = trimmed(cell, " ");
  if (cell.starts_with('+') || cell.starts_with('-')) return !is_plain_amount(cell.substr(1));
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

std::string csv_line(const std::vector<std::string>& cells, bool verbatim) {
  std::string line;
  for (const std::string& cell : cells) line += (&cell == cells.data() ? "" : ",") + csv_cell(cell, verbatim);
  return line + '\n';
}

bool names_csv_file(std::string_view path) { return folded(path).ends_with(".csv"); }

}  // namespace sparsefit
