#include "io/table/column_tally.hpp"

#include <fmt/format.h>

#include <algorithm>
#include <numeric>

#include "base/error.hpp"

namespace sparsefit {
namespace {

/// Words of several spellings are strays if there are so many numbers for each.
constexpr std::uint64_t kNumbersPerStray = 9;

}  // namespace

std::uint64_t FormCounts::numbers(const DecimalMark& decimal) const {
  std::uint64_t count = 0;
  for (std::uint8_t form = 0; form < kFormCount; ++form)
    count += decimal.accepts(static_cast<Form>(form)) ? cells[form] : 0;
  return count;
}

void ColumnTally::add_example(Form form, std::string_view cell, std::string_view file, std::uint64_t line) {
  const auto known = std::ranges::find(examples_, form, &Example::form);
  if (known == examples_.end()) {
    examples_.push_back({form, std::string(cell), fmt::format("{}:{}", file, line)});
  } else if (form == kWord && known->cell != cell) {
    counts_.words_differ = true;
  }
}

void ColumnTally::add(const FormCounts& more) {
  for (std::size_t form = 0; form < kFormCount; ++form) counts_.cells[form] += more.cells[form];
  counts_.sum.add(more.sum);
  counts_.words_differ = counts_.words_differ || more.words_differ;
}

Role ColumnTally::role(const DecimalMark& decimal) const {
  const auto& cells = counts_.cells;
  const std::uint64_t filled = std::accumulate(cells.begin() + kPlain, cells.end(), std::uint64_t{0});
  const std::uint64_t words = cells[kWord];
  if (cells[kCode] > 0 || filled == words + cells[kFormatted]) return Role::categorical;
  if (words == 0) return Role::numeric;
  const std::uint64_t numbers = counts_.numbers(decimal);
  if (counts_.words_differ) return numbers >= kNumbersPerStray * words ? Role::numeric : Role::categorical;
  // One word again and again, such as "unknown", is a mark for a missing number. So is a sign, however common.
  const std::string& word = std::ranges::find(examples_, kWord, &Example::form)->cell;
  return numbers > words || word.find_first_not_of("?-.") == std::string::npos ? Role::numeric : Role::categorical;
}

void ColumnTally::check_numbers(const DecimalMark& decimal, std::string_view column, bool may_be_category) const {
  for (const auto& [form, cell, place] : examples_) {
    if (!decimal.accepts(form))
      throw InputError(fmt::format("{}: {}", place, explain_no_number(cell, form, column, may_be_category)));
  }
}

std::optional<std::string> ColumnTally::only_formatted() const {
  return examples_.size() == 1 && examples_[0].form == kFormatted ? std::optional(examples_[0].place) : std::nullopt;
}

char likely_decimal_mark(std::span<const ColumnTally> columns) {
  std::uint64_t commas = 0;
  std::uint64_t points = 0;
  for (const ColumnTally& column : columns) {
    if (column.role({}) != Role::numeric) continue;
    commas += column.counts().cells[kComma];
    points += column.counts().cells[kPoint];
  }
  return commas > points ? ',' : '.';
}

}  // namespace sparsefit
