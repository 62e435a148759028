#include "io/table/column_reader.hpp"

#include <algorithm>
#include <bit>
#include <cstring>

#include "base/checksum.hpp"
#include "base/words.hpp"
#include "cells/date_cell.hpp"
#include "cells/number_cell.hpp"

namespace sparsefit {
namespace {

using Strings = std::span<const std::string_view>;
using Lines = std::span<const std::uint32_t>;

/// Numbers the different texts of a batch in order of arrival. Like a level, a text is known by 64 bits.
class Distinct {
 public:
  explicit Distinct(std::size_t most)
      : shift_(64 - std::bit_width(2 * most + 1)),
        slots_(std::size_t{1} << (64 - shift_), BatchColumn::kNoWord),
        keys_(most + 1) {}

  /// A new text gets the count of those before it.
  std::uint32_t number_of(std::string_view text) {
    const std::uint64_t key = text.size() < sizeof(std::uint64_t) ? packed(text) : checksum(text);
    // A free slot points at the new key, so the loop has one test, which rarely fails.
    keys_[count_] = key;
    for (std::size_t at = key * 0x9E3779B97F4A7C15U >> shift_;; at = (at + 1) & (slots_.size() - 1)) {
      const std::uint32_t number = std::min(slots_[at], count_);
      if (keys_[number] != key) continue;
      slots_[at] = number;
      count_ += number == count_ ? 1 : 0;
      return number;
    }
  }

 private:
  /// Up to seven bytes and their count, read without touching any after them.
  static std::uint64_t packed(std::string_view text) {
    const std::size_t size = text.size();
    const auto byte = [&](std::size_t at) { return std::uint64_t{static_cast<unsigned char>(text[at])}; };
    if (size < 4) return size == 0 ? 0 : size << 56 | byte(0) | byte(size / 2) << 8 | byte(size - 1) << 16;
    std::array<std::uint32_t, 2> halves{};
    std::memcpy(&halves[0], text.data(), 4);
    std::memcpy(&halves[1], text.data() + size - 4, 4);
    return size << 56 | halves[0] | std::uint64_t{halves[1]} << (8 * (size - 4));
  }

  std::size_t shift_;
  Buffer<std::uint32_t> slots_;
  Buffer<std::uint64_t> keys_;
  std::uint32_t count_ = 0;
};

void add_word(std::string_view text, Levels& words) {
  is_ascii(text) ? words.push_back(text) : words.push_back(composed(text));
}

void read_typed(Role role, const CellParser& parser, std::span<const double> values, Lines lines, BatchColumn& column,
                ColumnTally* tally) {
  column.values.append(values);
  if (role == Role::numeric && parser.has_own_marks())
    std::ranges::replace_if(column.values, [&](double value) { return parser.is_missing(value); }, NAN);
  if (tally == nullptr) return;
  ValueTally own;
  double lowest = INFINITY;
  double highest = -INFINITY;
  std::uint64_t fractions = 0;
  for (std::size_t row = 0; row < values.size(); ++row) {
    const double value = column.values[row];
    if (std::isnan(value)) continue;
    if (own.count++ == 0) own.first.line = lines[row];
    own.add_value(value);
    fractions += std::fabs(value) < 0x1p53 && value != static_cast<double>(static_cast<std::int64_t>(value)) ? 1 : 0;
    lowest = std::min(lowest, value);
    highest = std::max(highest, value);
  }
  // A value without text fits every convention, and has no count of digits.
  own.by_digits[0] = own.count;
  if (role == Role::date) {
    own.form = Form::date;
    std::fill(own.fitting.begin() + kDayFirst, own.fitting.end(), own.count);
    own.earliest.fill(lowest);
    own.latest.fill(highest);
  } else {
    own.fitting[kPoint] = own.fitting[kComma] = own.count;
    own.has_fraction = fractions > 0;
    own.has_whole = fractions < own.count;
  }
  tally->add(own);
}

std::optional<RowFault> read_values(const TableField& field, const CellParser& parser, Strings cells, Lines lines,
                                    BatchColumn& column, ColumnTally* tally) {
  using enum CellFormat::Fault;
  const Role role = field.role;
  const CellFormat& format = field.format;
  std::optional<RowFault> first_fault;
  std::optional<Distinct> words;
  double* const values = column.values.extend(cells.size());
  // Most numbers are short, and need no format.
  const bool takes_short = role == Role::numeric && format.convention == kPoint && !parser.has_own_marks();
  ValueTally short_numbers;
  Cell cell;
  for (std::size_t row = 0; row < cells.size(); ++row) {
    const std::string_view text = cells[row];
    if (const auto number = takes_short ? read_short_number(text) : std::nullopt; number && !number->is_padded()) {
      values[row] = number->value;
      if (tally == nullptr) continue;
      if (short_numbers.count == 0) short_numbers.first = {std::string(text), lines[row]};
      short_numbers.add(*number, text);
      continue;
    }
    if (role == Role::numeric) {
      parser.read(text, cell);
    } else if (row == 0 || text != cells[row - 1]) {  // dates are slow to read, and often sorted
      cell = parser.read_as_date(text);
    }
    if (tally != nullptr) tally->add(cell, text, lines[row]);
    const auto [value, fault] = format.value_of(cell, text, role);
    values[row] = value;
    // A row of totals gets a prediction like any other.
    if (fault == none || (fault == word && !format.takes_words && names_a_total(text))) continue;
    if (!format.takes_words || (fault != word && fault != other_unit)) {
      if (!first_fault)
        first_fault = {lines[row], explain_cell(text, cell, fault, *field.name, role, format, field.may_change_role)};
      continue;
    }
    if (!words) {
      words.emplace(cells.size());
      column.codes = Buffer<std::uint32_t>(cells.size(), BatchColumn::kNoWord);
    }
    column.codes[row] = words->number_of(text);
    if (column.codes[row] == column.words.size()) add_word(text, column.words);
  }
  if (tally != nullptr) tally->add(short_numbers);
  return first_fault;
}

void read_levels(const CellParser& parser, Strings cells, Lines lines, BatchColumn& column, ColumnTally* tally) {
  Distinct distinct(cells.size());
  Buffer<std::uint32_t> first_rows(cells.size() + 1);
  std::uint32_t* const codes = column.codes.extend(cells.size());
  std::uint32_t count = 0;
  for (std::uint32_t row = 0; row < cells.size(); ++row) {
    codes[row] = distinct.number_of(cells[row]);
    first_rows[count] = row;
    count += codes[row] == count ? 1 : 0;
  }
  first_rows.resize(count);
  column.words.assign(first_rows, [&](std::uint32_t row) { return cells[row]; });
  if (!is_ascii(column.words.text())) {
    column.words.clear();
    for (const std::uint32_t row : first_rows) add_word(cells[row], column.words);
  }
  if (tally == nullptr) return;
  const Buffer<std::uint32_t> rows = column.count_words();
  for (std::size_t code = 0; code < rows.size(); ++code)
    tally->add(parser.read(column.words[code]), column.words[code], lines[first_rows[code]], rows[code]);
}

}  // namespace

std::string spell_typed(SourceColumn::Type type, double value) {
  if (std::isnan(value)) return "";
  return type == SourceColumn::Type::times && is_in_calendar(value) ? spell_date(value) : spell_number(value);
}

std::optional<RowFault> read_column(const TableField& field, const CellParser& parser, const SourceColumn& cells,
                                    Lines lines, BatchColumn& column, ColumnTally* tally) {
  using enum SourceColumn::Type;
  const Role role = field.role;
  column.values.clear();
  column.codes.clear();
  column.words.clear();
  const auto is_usable = [&](double value) {
    return std::isnan(value) || (cells.type == times ? is_real_date(value) : std::isfinite(value));
  };
  if (cells.type != strings && role == (cells.type == times ? Role::date : Role::numeric) &&
      std::ranges::all_of(cells.values, is_usable)) {
    read_typed(role, parser, cells.values, lines, column, tally);
    return std::nullopt;
  }
  // Typed cells in another role are read as they would be written.
  Levels spellings;
  Buffer<std::string_view> spelled;
  if (cells.type != strings) {
    for (const double value : cells.values) spellings.push_back(spell_typed(cells.type, value));
    for (std::size_t row = 0; row < spellings.size(); ++row) spelled.push_back(spellings[row]);
  }
  const Strings texts = cells.type == strings ? cells.strings : spelled;
  if (has_values(role)) {
    TableField own = field;
    if (cells.type != strings) own.format = {.takes_words = field.format.takes_words};
    return read_values(own, parser, texts, lines, column, tally);
  }
  if (role == Role::categorical) {
    read_levels(parser, texts, lines, column, tally);
    return std::nullopt;
  }
  for (const std::string_view text : texts) {
    column.codes.push_back(static_cast<std::uint32_t>(column.words.size()));
    column.words.push_back(text);
  }
  return std::nullopt;
}

}  // namespace sparsefit
