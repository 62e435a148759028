#include "io/text/typed_number.hpp"

#include <algorithm>
#include <array>

#include "base/text.hpp"

namespace sparsefit {

std::optional<double> parse_typed_number(std::string_view text) {
  text = trimmed(text, " \t\"");
  const std::size_t comma = text.find(',');
  if (comma == std::string_view::npos) return parse_number(text);
  const std::string_view whole = trimmed(text.substr(0, comma), "+-");
  if (text.size() - comma == 4 && whole.size() <= 3 && !whole.starts_with('0')) return std::nullopt;
  std::string pointed(text);
  pointed[comma] = '.';
  return parse_number(pointed);
}

bool is_heading(std::string_view text) {
  constexpr std::array kMissing{"na", "n/a", "null", "none"};
  const std::string word = folded(trimmed(text, " \t\""));
  return word.find_first_of("0123456789+-.?") != 0 && std::ranges::count(kMissing, word) == 0;
}

std::string_view take_line(std::string_view& text) {
  const auto end = std::ranges::find_if(text, [](char letter) { return letter == '\n' || letter == '\r'; });
  const std::string_view line(text.begin(), end);
  text.remove_prefix(line.size());
  text.remove_prefix(text.starts_with("\r\n") ? 2 : std::min<std::size_t>(text.size(), 1));
  return line;
}

}  // namespace sparsefit
