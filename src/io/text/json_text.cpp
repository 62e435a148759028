#include "io/text/json_text.hpp"

#include <fmt/format.h>

#include "base/text.hpp"

namespace sparsefit {

bool starts_json(std::string_view text) {
  return text == "{" ||
         (text.starts_with('{') && std::string_view("\"' \t\r\n").find(text[1]) != std::string_view::npos);
}

std::string describe_json_error(std::string_view text, std::size_t bytes_read, std::string_view library_message) {
  const std::string_view before = text.substr(0, bytes_read == 0 ? 0 : bytes_read - 1);
  std::size_t line = 1;
  std::size_t column = 1;
  for (std::size_t at = 0; at < before.size(); ++at) {
    const bool ends_line = text[at] == '\n' || (text[at] == '\r' && text.substr(at, 2) != "\r\n");
    line += ends_line ? 1 : 0;
    column = ends_line ? 1 : column + ((text[at] & 0xC0) != 0x80 ? 1 : 0);
  }
  // The library's message reads "[json.exception...] parse error at ...: syntax error ... - cause".
  std::size_t cause = library_message.find(" - ");
  cause = cause != std::string_view::npos ? cause + 3 : library_message.find("] ") + 2;
  return fmt::format("{}:{}: {}", line, column, printable(library_message.substr(cause, 160)));
}

}  // namespace sparsefit
