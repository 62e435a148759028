#include "cli/output.hpp"

#include <fmt/format.h>

#include <algorithm>

#include "core/cluster.hpp"
#include "core/text.hpp"
#include "io/output_file.hpp"

namespace sparsefit {
namespace {

std::size_t characters(std::string_view text) {
  return static_cast<std::size_t>(std::ranges::count_if(text, [](char byte) { return (byte & 0xC0) != 0x80; }));
}

}  // namespace

void print(std::string_view text) {
  if (cluster().leads()) OutputFile("-").write(text);
}

void print_json(const Json& value) { print(dump_json(value, 2) + '\n'); }

std::string format_table(const Table& table) {
  std::vector<std::size_t> widths;
  for (const auto& row : table) {
    widths.resize(std::max(widths.size(), row.size()));
    for (std::size_t at = 0; at < row.size(); ++at) widths[at] = std::max(widths[at], characters(printable(row[at])));
  }
  std::string text;
  for (const auto& row : table) {
    for (std::size_t at = 0; at < row.size(); ++at) {
      const std::string cell = printable(row[at]);
      text += cell;
      if (at + 1 < row.size()) text.append(widths[at] + 2 - characters(cell), ' ');
    }
    text.erase(text.find_last_not_of(' ') + 1);
    text += '\n';
  }
  return text;
}

std::string format_value(const Json& value) {
  if (value.is_null()) return "-";
  if (value.is_number_float()) return fmt::format("{:.6g}", value.get<double>());
  return value.is_string() ? value.get<std::string>() : dump_json(value);
}

Table field_rows(const Json& object) {
  Table rows;
  for (const auto& [key, value] : object.items()) rows.push_back({key, format_value(value)});
  return rows;
}

}  // namespace sparsefit
