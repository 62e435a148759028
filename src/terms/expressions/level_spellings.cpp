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
      parser_(term.encoding.parser()),
      count_(end - begin),
      known_(known_levels(term, begin, end)),
      index_(known_, parser_) {
  for (std::size_t at = 0; at < known_.size(); ++at) by_value_[value_of(known_[at], parser_)].push_back(at);
  for (const auto& [value, sharers] : by_value_) {
    if (sharers.size() == 1) continue;
    for (const std::string& spelling : likely_spellings(known_[sharers[0]], term.encoding, parser_)) {
      if (!level_of(spelling) && value_of(spelling, parser_) == value) strays_.try_emplace(value, places(), spelling);
    }
  }
}

std::optional<std::size_t> LevelSpellings::level_of(std::string_view cell) const {
  const std::optional<std::size_t> place = index_.find(cell);
  return place && *place < count_ ? place : std::nullopt;
}

Expression::Node LevelSpellings::match() const {
  Expression::Node node{.kind = NodeKind::match, .constant = static_cast<double>(count_), .column = term_.own().name};
  for (const auto& [value, sharers] : by_value_) {
    const auto stray = strays_.find(value);
    const std::size_t stray_place = stray == strays_.end() ? count_ : stray->second.first;
    const std::size_t loose_place = sharers.size() == 1 ? std::min(sharers[0], count_) : stray_place;
    for (const std::size_t sharer : sharers) {
      for (const std::string& spelling : likely_spellings(known_[sharer], term_.encoding, parser_)) {
        if (value_of(spelling, parser_) != value) continue;
        node.exact.emplace(spelling, level_of(spelling).value_or(stray_place));
        if (loose_place != count_) node.loose.emplace(with_ascii_lowered(spelling), loose_place);
      }
    }
  }
  return node;
}

std::vector<std::pair<std::size_t, std::string_view>> LevelSpellings::places_like(std::string_view cell) const {
  std::vector<std::pair<std::size_t, std::string_view>> found;
  const std::string value = value_of(cell, parser_);
  if (const auto sharers = by_value_.find(value); sharers != by_value_.end()) {
    for (const std::size_t place : sharers->second) {
      if (place < count_) found.emplace_back(place, known_[place]);
    }
  }
  if (const auto stray = strays_.find(value); stray != strays_.end()) found.emplace_back(stray->second);
  return found;
}

Expression::Node blank_node(const Term& term, std::span<const std::string> words) {
  Expression::Node node{.kind = NodeKind::blank, .column = term.own().name};
  for (const std::string& mark : forms_of("", term.encoding, term.encoding.parser()))
    node.loose.emplace(with_ascii_lowered(mark), 0);
  for (const std::string& word : words) node.loose.emplace(with_ascii_lowered(word), 0);
  return node;
}

}  // namespace sparsefit
