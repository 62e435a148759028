#include "cells/cell.hpp"

#include <algorithm>
#include <cmath>

#include "base/text.hpp"
#include "base/words.hpp"
#include "cells/date_cell.hpp"
#include "cells/missing_marks.hpp"
#include "cells/number_cell.hpp"

namespace sparsefit {
namespace {

/// `lower` is in lower case.
bool is_spelling_of(std::string_view text, std::string_view lower) {
  return std::ranges::equal(text, lower, {}, [](char letter) {
    return letter >= 'A' && letter <= 'Z' ? static_cast<char>(letter + ('a' - 'A')) : letter;
  });
}

bool is_usual_missing_mark(std::string_view text) {
  const auto is_mark = [&](std::string_view mark) { return is_spelling_of(text, mark); };
  return text.size() <= 4 &&
         (std::ranges::count(kExactMissingMarks, text) > 0 || std::ranges::any_of(kMissingMarks, is_mark));
}

}  // namespace

CellParser::CellParser(const std::vector<std::string>& missing, std::string date_format)
    : date_format_(std::move(date_format)) {
  for (const std::string& mark : missing) {
    missing_words_.push_back(folded(mark));
    if (Cell cell; read_number(mark, cell) && cell.unit.empty()) missing_numbers_.push_back(cell.value);
  }
}

void CellParser::read(std::string_view text, Cell& cell) const {
  cell.clear();
  if (read_number(text, cell)) {
    if (!missing_words_.empty() && (cell.unit.empty() ? is_missing(cell.value) : is_missing(text)))
      cell.form = Form::missing;
  } else if (is_missing(text)) {
    cell.form = Form::missing;
  } else if (is_spelling_of(text, "true") || is_spelling_of(text, "false")) {
    cell.form = Form::truth;
    cell.value = text.size() == 4 ? 1 : 0;
  } else {
    read_date(text, date_format_, false, cell);
  }
}

Cell CellParser::read_as_date(std::string_view text) const {
  Cell cell;
  return !is_missing(text) && read_date(text, date_format_, true, cell) ? cell : read(text);
}

bool CellParser::is_missing(std::string_view text) const {
  if (is_usual_missing_mark(text)) return true;
  if (missing_words_.empty()) return false;
  if (Cell cell; read_number(text, cell) && cell.unit.empty()) return is_missing(cell.value);
  return std::ranges::count(missing_words_, folded(text)) > 0;
}

bool CellParser::is_missing(double number) const {
  return std::isnan(number) || std::ranges::count(missing_numbers_, number) > 0;
}

std::string_view without_blanks(std::string_view text) {
  for (std::size_t before = SIZE_MAX; before != text.size();) {
    before = text.size();
    text = trimmed(text, " \t\r\n");
    for (const std::string_view blank : {"\xC2\xA0", "\xE2\x80\xAF", "\xEF\xBB\xBF"}) {
      if (text.starts_with(blank)) text.remove_prefix(blank.size());
      if (text.ends_with(blank)) text.remove_suffix(blank.size());
    }
  }
  return text;
}

bool names_a_total(std::string_view text) {
  constexpr std::array<std::string_view, 16> kWords{"total",  "totals", "sum",   "all",    "overall",        "totale",
                                                    "totaal", "somme",  "summe", "gesamt", "gesamtergebnis", "razem",
                                                    "итого",  "合计",   "合計",  "总计"};
  std::string words;
  write_words(text, words);
  const std::vector<std::string> all = split(trimmed(words), ' ');
  return all.size() <= 4 && (std::ranges::count(kWords, all.front()) > 0 || std::ranges::count(kWords, all.back()) > 0);
}

bool is_dash(std::string_view text) { return text == "-" || text == "–" || text == "—" || text == "−"; }

}  // namespace sparsefit
