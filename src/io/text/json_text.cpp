#include "io/text/json_text.hpp"

#include <fmt/format.h>

#include "base/text.hpp"
#include "io/stream/line_windows.hpp"

namespace sparsefit {

bool starts_json(std::string_view text) {
  return text == "{" ||
         (text.starts_with('{') && std::string_view("\"' \t\r\n").find(text[1]) != std::string_view::npos);
}

std::string describe_json_error(std::string_view text, std::size_t bytes_read, std::string_view library_message) {
  const std::string_view before = text.substr(0, bytes_read == 0 ? 0 : bytes_read - 1);
  const std::size_t column = 1 + count_characters(before.substr(before.find_last_of("\r\n") + 1));
  // The library's message reads "[json.exception...] parse error at ...: syntax error ... - cause".
  std::size_t cause = library_message.find(" - ");
  cause = cause != std::string_view::npos ? cause + 3 : library_message.find("] ") + 2;
  return fmt::format("{}:{}: {}", 1 + count_lines(before), column, printable(library_message.substr(cause, 160)));
}

}  // namespace sparsefit
