#include "io/rows/label_collector.hpp"

#include <fmt/format.h>

#include <algorithm>

#include "base/error.hpp"
#include "base/text.hpp"

namespace sparsefit {
namespace {

/// The spelling without what programs add when they print a number: a sign, a point with only zeros after it, a zero
/// before the point. Empty for scientific notation, which no one uses for codes.
std::string_view without_decoration(std::string_view number) {
  number = trimmed(number, "+-");
  const std::size_t point = number.find('.');
  const std::size_t exponent = number.find_first_of("eE");
  if (exponent != std::string_view::npos)
    return point < exponent || number.find_first_of("+-") != std::string_view::npos ||
                   number.substr(exponent + 1) == "0"
               ? ""
               : number;
  if (point == std::string_view::npos) return number;
  if (number.find_first_not_of('0', point + 1) == std::string_view::npos) return number.substr(0, point);
  return number.substr(number.starts_with("0.") ? 1 : 0);
}

}  // namespace

bool may_be_different_codes(std::string_view a, std::string_view b) {
  if (a == b) return false;
  a = without_decoration(a);
  b = without_decoration(b);
  return a != b && !a.empty() && !b.empty();
}

void LabelCollector::refuse_mixture(const Window& window, std::size_t row) const {
  const std::string_view label = window.rows.label_tokens[row].text;
  if (set_.words && count_ == 1) {
    throw InputError(fmt::format(
        "{}:1: {}: a title or header line, or a word mixed with numbers as labels, such as {} at {}. Remove the "
        "line, start it with '#', or use one kind of label.",
        first_.place, quote(first_.spelling), quote(label), window.place(row)));
  }
  throw InputError(fmt::format(
      "{}:1: {}: words and numbers are mixed as labels; the first was {} at {}. Use one kind of label throughout.",
      window.place(row), quote(label), quote(first_.spelling), first_.place));
}

double LabelCollector::code_of_word(const Window& window, std::size_t row) {
  const std::string_view word = window.rows.label_tokens[row].text;
  auto known = words_.find(word);
  if (known == words_.end()) {
    if (words_.size() == kMostClasses) {
      throw InputError(fmt::format("{}:1: {}: more than {}. Check that each row starts with its class, not an id.",
                                   window.place(row), quote(word), counted(kMostClasses, "distinct label")));
    }
    known = words_.emplace(word, words_.size()).first;
    set_.distinct.push_back({static_cast<double>(known->second), known->first, window.cheap_place(row)});
  }
  return static_cast<double>(known->second);
}

void LabelCollector::add_number(const Window& window, std::size_t row) {
  const double value = window.rows.labels[row];
  const std::string_view spelling = window.rows.label_tokens[row].text;
  auto& seen = set_.distinct;
  std::size_t index = !seen.empty() && value == seen[0].value ? 0 : 1;
  if (index >= seen.size() || value != seen[index].value)
    index = numbers_.try_emplace(value, seen.size()).first->second;
  const auto here = [&] { return Label{value, std::string(spelling), window.cheap_place(row)}; };
  if (index == seen.size()) {
    seen.push_back(here());
    set_.too_many = seen.size() > kMostClasses;
  } else if (!set_.merged && may_be_different_codes(seen[index].spelling, spelling)) {
    set_.merged = {seen[index], here()};
  }
}

void LabelCollector::add(const Window& window) {
  const ParsedRows& rows = window.rows;
  for (const std::uint64_t end : rows.label_ends) ends_.push_back(count_ + end);
  for (std::size_t row = 0; row < rows.labels.size(); ++row) {
    const LabelToken& token = rows.label_tokens[row];
    if (count_ == 0) {
      set_.words = token.is_word;
      set_.too_many = regression_ && !set_.words;
      first_ = {0, std::string(token.text), window.cheap_place(row)};
    }
    if (token.is_word != set_.words) refuse_mixture(window, row);
    const double value = set_.words ? code_of_word(window, row) : rows.labels[row];
    labels_.push_back(value);
    ++count_;
    if (std::string& place = value < 0 ? set_.negative_place : set_.zero_place; value <= 0 && place.empty())
      place = window.cheap_place(row);
    set_.too_many = set_.too_many || rows.labels_are_unspelled;
    if (!set_.words && !set_.too_many) add_number(window, row);
  }
}

LabelSet LabelCollector::finish() {
  if (set_.too_many) set_.distinct = {};
  value_of_word_.resize(words_.size());
  double rank = 0;
  for (const auto& [word, code] : words_) set_.distinct[code].value = value_of_word_[code] = rank++;
  std::ranges::sort(set_.distinct, {}, &Label::value);
  return std::move(set_);
}

void LabelCollector::decode(std::span<double> codes) const {
  if (words_.empty()) return;
  for (double& code : codes) code = value_of_word_[static_cast<std::size_t>(code)];
}

}  // namespace sparsefit
