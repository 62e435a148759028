#include "terms/expressions/level_spellings.hpp"

#include <fmt/format.h>
#include <utf8proc.h>

#include <set>

#include "base/words.hpp"
#include "cells/date_cell.hpp"
#include "cells/missing_marks.hpp"
#include "cells/number_cell.hpp"

namespace sparsefit {
namespace {

enum class LetterCase : std::uint8_t { lower, upper, title };

std::string in_case(std::string_view text, LetterCase wanted) {
  std::string changed;
  while (!text.empty()) {
    const bool starts_word = changed.empty() || changed.back() == ' ';
    const bool is_upper = wanted == LetterCase::upper || (wanted == LetterCase::title && starts_word);
    const std::int32_t letter = take_character(text);
    std::array<utf8proc_uint8_t, 4> bytes{};
    const auto size = utf8proc_encode_char(is_upper ? utf8proc_toupper(letter) : utf8proc_tolower(letter), &bytes[0]);
    changed.append(bytes.begin(), bytes.begin() + size);
  }
  return changed;
}

/// Its text, and what databases make of its value.
std::vector<std::string> forms_of(const std::string& level, const Encoding& encoding, const CellParser& parser) {
  const Cell cell = parser.read(level);
  std::vector<std::string> forms{level};
  if (cell.form == Form::missing) {
    forms.insert(forms.end(), kMissingMarks.begin(), kMissingMarks.end());
    forms.insert(forms.end(), kExactMissingMarks.begin(), kExactMissingMarks.end());
    forms.emplace_back("NaN");
    for (const std::string& mark : encoding.missing) forms.insert(forms.end(), {mark, mark + ".0"});
  } else if (cell.form == Form::date) {
    forms.insert(forms.end(), {spell_date(cell.value), spell_date(cell.value) + " 00:00:00"});
  } else if (cell.form != Form::word) {
    forms.insert(forms.end(),
                 {spell_number(cell.value), fmt::format("{:.1f}", cell.value), fmt::format("{:.2f}", cell.value)});
    if (cell.value == 0 || cell.value == 1) forms.emplace_back(cell.value == 1 ? "true" : "false");
  }
  return forms;
}

std::set<std::string> likely_spellings(const std::string& level, const Encoding& encoding, const CellParser& parser) {
  std::set<std::string> all;
  for (const std::string& form : forms_of(level, encoding, parser)) {
    all.insert(form);
    for (const LetterCase wanted : {LetterCase::lower, LetterCase::upper, LetterCase::title})
      all.insert(in_case(form, wanted));
  }
  return all;
}

std::vector<std::string> known_levels(const Term& term, std::size_t begin, std::size_t end) {
  std::vector<std::string> known;
  for (std::size_t at = begin; at < end; ++at) known.emplace_back(term.encoding.levels[at]);
  if (const auto dropped = term.encoding.dropped.find(term.title()); dropped != term.encoding.dropped.end())
    known.insert(known.end(), dropped->second.begin(), dropped->second.end());
  return known;
}

}  // namespace

std::string with_ascii_lowered(std::string text) {
  for (char& letter : text) letter = letter >= 'A' && letter <= 'Z' ? static_cast<char>(letter + ('a' - 'A')) : letter;
  return text;
}

LevelSpellings::LevelSpellings(const Term& term, std::size_t begin, std::size_t end)
    : term_(term),
      count_(end - begin),
      known_(known_levels(term, begin, end)),
      index_(known_, term.encoding.parser()) {}

std::optional<std::size_t> LevelSpellings::place_of(std::string_view cell) const {
  const std::optional<std::size_t> place = index_.find(cell);
  return place && *place < count_ ? place : std::nullopt;
}

Expression::Node LevelSpellings::match(std::size_t otherwise) const {
  const CellParser parser = term_.encoding.parser();
  Expression::Node node{
      .kind = NodeKind::match, .constant = static_cast<double>(otherwise), .column = term_.own().name};
  std::map<std::string, std::size_t> levels_per_value;
  for (const std::string& level : known_) ++levels_per_value[value_of(level, parser)];
  for (std::size_t place = 0; place < count_; ++place) {
    // Where AA and Aa are two levels, aa is neither.
    const bool is_alone = levels_per_value[value_of(known_[place], parser)] == 1;
    for (const std::string& spelling : likely_spellings(known_[place], term_.encoding, parser)) {
      if (spelling != known_[place] && place_of(spelling) != place) continue;
      node.exact.emplace(spelling, place);
      if (is_alone) node.loose.emplace(with_ascii_lowered(spelling), place);
    }
  }
  return node;
}

Expression::Node blank_node(const Term& term, std::span<const std::string> words) {
  Expression::Node node{.kind = NodeKind::blank, .column = term.own().name};
  for (const std::string& mark : forms_of("", term.encoding, term.encoding.parser()))
    node.loose.emplace(with_ascii_lowered(mark), 0);
  for (const std::string& word : words) node.loose.emplace(with_ascii_lowered(word), 0);
  return node;
}

}  // namespace sparsefit
