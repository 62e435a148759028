#include "io/label_collector.hpp"

#include <fmt/format.h>

#include <algorithm>

#include "core/error.hpp"
#include "core/text.hpp"

namespace sparsefit {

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

void LabelCollector::add(const Window& window) {
  const ParsedRows& rows = window.rows;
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
    set_.too_many = set_.too_many || rows.labels_are_unspelled;
    if (set_.words || set_.too_many) continue;
    const auto& seen = set_.distinct;
    if (seen.size() >= 2 && (value == seen[0].value || value == seen[1].value)) continue;
    if (numbers_.insert(value).second)
      set_.distinct.push_back({value, std::string(token.text), window.cheap_place(row)});
    set_.too_many = numbers_.size() > kMostClasses;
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
