#include "cells/cell_match.hpp"

#include <utf8proc.h>

#include <algorithm>

#include "base/text.hpp"
#include "base/words.hpp"
#include "cells/date_cell.hpp"
#include "cells/number_cell.hpp"

namespace sparsefit {
namespace {

constexpr std::size_t kSeveral = SIZE_MAX;

/// Whether its letter case may mean something.
bool is_code_word(std::string_view text) {
  const bool is_answer = text.size() == 2 && folded(text) == "no";  // which must join as yes does
  std::size_t letters = 0;
  bool is_inside = false;
  bool has_lower = false;
  bool has_inner_capital = false;
  while (!text.empty()) {
    const utf8proc_category_t category = utf8proc_category(take_character(text));
    const bool is_in_word = category >= UTF8PROC_CATEGORY_LU && category <= UTF8PROC_CATEGORY_NO;
    letters += category >= UTF8PROC_CATEGORY_LU && category <= UTF8PROC_CATEGORY_LO ? 1 : 0;
    has_lower = is_in_word && (has_lower || category == UTF8PROC_CATEGORY_LL);
    has_inner_capital = is_in_word && (has_inner_capital || (is_inside && category == UTF8PROC_CATEGORY_LU));
    if (has_lower && has_inner_capital) return true;
    is_inside = is_in_word;
  }
  return letters <= 2 && !is_answer;
}

std::string value_of(std::string_view text, const Cell& cell) {
  if (cell.form == Form::missing) return {};
  if (cell.form == Form::truth) return '#' + spell_number(cell.value);
  if (cell.form == Form::date && !cell.is_doubtful) return '@' + spell_date(cell.value);
  if (cell.form == Form::number && (cell.digits <= kExactDigits || cell.has_fraction))
    return '#' + spell_number(cell.value) + (cell.unit == "%" ? "" : folded(unit_named(cell.unit)));
  if (cell.form == Form::number && !cell.is_grouped && cell.unit.empty()) return '#' + std::string(text);
  std::string word = '\'' + folded(text);
  word.erase(std::ranges::unique(word, [](char a, char b) { return a == ' ' && b == ' '; }).begin(), word.end());
  return word;
}

}  // namespace

std::string value_of(std::string_view text, const CellParser& parser) { return value_of(text, parser.read(text)); }

std::string identity_of(std::string_view text, const CellParser& parser) {
  const Cell cell = parser.read(text);
  if (cell.form == Form::truth) return cell.value == 1 ? "true" : "false";
  const bool has_letters = cell.form == Form::word || (cell.form == Form::number && is_lettered_unit(cell.unit));
  const bool is_code =
      (cell.form == Form::number && (cell.is_padded || cell.is_doubtful)) || (has_letters && is_code_word(text));
  return is_code ? '=' + composed(text) : value_of(text, cell);
}

std::optional<std::size_t> find_spelling(std::span<const std::string> known, std::string_view spelling) {
  const auto same = std::ranges::find(known, spelling);
  return same != known.end() ? static_cast<std::size_t>(same - known.begin()) : SpellingIndex(known).find(spelling);
}

SpellingIndex::SpellingIndex(std::span<const std::string> spellings, CellParser parser) : parser_(std::move(parser)) {
  for (const std::string& spelling : spellings) add(spelling);
}

void SpellingIndex::add(std::string_view spelling) {
  const std::array keys{composed(spelling), identity_of(spelling, parser_), value_of(spelling, parser_)};
  for (std::size_t step = 0; step < keys.size(); ++step) {
    const auto [entry, is_new] = numbers_[step].emplace(keys[step], size_);
    if (!is_new) entry->second = kSeveral;
  }
  ++size_;
}

std::optional<std::size_t> SpellingIndex::find(std::string_view spelling) const {
  for (std::size_t step = 0; step < numbers_.size(); ++step) {
    const auto found = numbers_[step].find(
        step == 0 ? composed(spelling) : (step == 1 ? identity_of(spelling, parser_) : value_of(spelling, parser_)));
    if (found != numbers_[step].end() && found->second != kSeveral) return found->second;
  }
  return std::nullopt;
}

}  // namespace sparsefit
