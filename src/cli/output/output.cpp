#include "cli/output/output.hpp"

#include <fmt/format.h>

#include <algorithm>

#include "base/text.hpp"
#include "io/stream/output_file.hpp"

namespace sparsefit {
void print(std::string_view text) { OutputFile("-").write(text); }

void print_json(const Json& value) { print(dump_json(value, 2) + '\n'); }

std::string format_table(const Table& table) {
  std::vector<std::size_t> widths;
  for (const auto& row : table) {
    widths.resize(std::max(widths.size(), row.size()));
    for (std::size_t at = 0; at < row.size(); ++at)
      widths[at] = std::max(widths[at], count_characters(printable(row[at])));
  }
  std::string text;
  for (const auto& row : table) {
    for (std::size_t at = 0; at < row.size(); ++at) {
      const std::string cell = printable(row[at]);
      text += cell;
      if (at + 1 < row.size()) text.append(widths[at] + 2 - count_characters(cell), ' ');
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

Table list_table(const Json& objects) {
  Table list(1);
  for (const auto& column : objects[0].items()) list[0].push_back(column.key());
  for (const Json& item : objects) {
    list.emplace_back();
    for (const std::string& key : list[0]) list.back().push_back(format_value(item.value(key, Json())));
  }
  return list;
}

std::string format_facts(const Json& facts) {
  Table fields;
  std::string lists;
  for (const auto& [key, value] : facts.items()) {
    if (value.is_object()) {
      for (const auto& row : field_rows(value)) fields.push_back({key + "." + row[0], row[1]});
    } else if (!value.is_array()) {
      fields.push_back({key, format_value(value)});
    } else if (!value.empty() && value[0].is_object()) {
      lists += '\n' + format_table(list_table(value));
    } else if (!value.empty()) {
      fields.push_back({key, ""});
      for (const Json& item : value) fields.back()[1] += format_value(item) + ' ';
    }
  }
  return format_table(fields) + lists;
}

}  // namespace sparsefit
