#include "io/table/targets.hpp"

#include <fmt/format.h>

#include <algorithm>
#include <cmath>

#include "base/text.hpp"

namespace sparsefit {

std::vector<std::string_view> split_labels(std::string_view cell) {
  if (cell.starts_with("c(")) cell.remove_prefix(1);  // R
  const std::size_t bracket = cell.empty() ? std::string_view::npos : std::string_view("[({").find(cell.front());
  const bool is_printed =
      bracket != std::string_view::npos && cell.size() > 1 && cell.find("])}"[bracket]) == cell.size() - 1;
  if (is_printed) cell = cell.substr(1, cell.size() - 2);
  std::vector<std::string_view> labels;
  while (!(cell = unpadded(cell)).empty()) {
    const bool is_quoted = is_printed && (cell[0] == '\'' || cell[0] == '"');
    const std::size_t end = is_quoted ? cell.find(cell[0], 1) : cell.find_first_of(",;|");
    const std::string_view label = unpadded(cell.substr(0, end).substr(is_quoted ? 1 : 0));
    if (!label.empty()) labels.push_back(label);
    cell.remove_prefix(end == std::string_view::npos ? cell.size() : end + 1);
  }
  return labels;
}

TargetReader::TargetReader(const Encoding& encoding, std::span<const std::string> classes, bool has_lists)
    : encoding_(encoding),
      parser_(encoding.parser()),
      classes_(classes),
      index_(classes, parser_),
      has_lists_(has_lists) {
  for (const std::string& name : classes) {
    if (parser_.is_missing(name)) marks_that_are_classes_.push_back(folded(name));
  }
}

TargetReader::Value TargetReader::read(std::string_view text, const CellFormat& format, bool is_plain) const {
  const std::string& name = encoding_.duties[kTarget];
  if (has_lists_ || encoding_.target_is_words) {
    if (std::ranges::any_of(text, [](unsigned char byte) { return byte < ' ' || byte == 0x7F; }))
      return {NAN, false,
              fmt::format("{} in the column {}: a class cannot hold a line end or a control character. Remove it.",
                          quote(text), quote(name))};
    if (text.empty()) return {NAN, !has_lists_};
    return {NAN, !format.is_exact && parser_.is_missing(text) &&
                     std::ranges::count(marks_that_are_classes_, folded(text)) == 0};
  }
  const Cell cell = parser_.read(text);
  const auto [value, fault] = (is_plain ? CellFormat() : format).value_of(cell, text, Role::numeric);
  using enum CellFormat::Fault;
  if (fault == none || (format.takes_words && (fault == word || fault == other_unit)))
    return {value + 0.0, std::isnan(value)};
  return {NAN, false, explain_cell(text, cell, fault, name, Role::numeric, format, false)};
}

std::string_view TargetReader::spelling_of(std::string_view word) const {
  const auto known = index_.find(word);
  return known ? classes_[*known] : word;
}

}  // namespace sparsefit
