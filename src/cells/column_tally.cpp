#include "cells/column_tally.hpp"

namespace sparsefit {
namespace {

constexpr std::size_t kMostUnits = 8;

void count_value(const Cell& cell, std::string_view text, std::uint64_t count, ValueTally& tally) {
  tally.add_value(cell.value);
  tally.count += count;
  tally.doubtful += cell.is_doubtful ? count : 0;
  tally.by_digits[std::min<std::size_t>(cell.digits, ValueTally::kWidths - 1)] += count;
  tally.padded += cell.is_padded ? count : 0;
  if (cell.form == Form::date) {
    for (std::size_t order = kDayFirst; order < kUnsettled; ++order) {
      if (!cell.fits_in(order)) continue;
      tally.fitting[order] += count;
      if (order == kStatedFormat) continue;
      tally.earliest[order - kDayFirst] = std::min(tally.earliest[order - kDayFirst], cell.readings[order]);
      tally.latest[order - kDayFirst] = std::max(tally.latest[order - kDayFirst], cell.readings[order]);
    }
    return;
  }
  for (const Convention mark : {kPoint, kComma}) tally.fitting[mark] += cell.fits_in(mark) ? count : 0;
  tally.has_fraction |= cell.has_fraction;
  tally.has_whole |= !cell.has_fraction;
  tally.is_grouped |= cell.is_grouped;
  tally.is_bracketed |= cell.is_bracketed;
  if (cell.is_doubtful) {
    tally.has_doubtful_zero |= text.ends_with('0');
    tally.doubtful_commas += cell.readings[kComma] == cell.value ? count : 0;
  }
  if (cell.is_padded) tally.least_padded_digits = std::min(tally.least_padded_digits, cell.digits);
}

}  // namespace

void ValueTally::add(const ValueTally& other) {
  count += other.count;
  value_bits |= other.value_bits;
  doubtful += other.doubtful;
  doubtful_commas += other.doubtful_commas;
  padded += other.padded;
  for (std::size_t at = 0; at < fitting.size(); ++at) fitting[at] += other.fitting[at];
  for (std::size_t at = 0; at < by_digits.size(); ++at) by_digits[at] += other.by_digits[at];
  least_padded_digits = std::min(least_padded_digits, other.least_padded_digits);
  has_fraction |= other.has_fraction;
  is_grouped |= other.is_grouped;
  is_bracketed |= other.is_bracketed;
  has_whole |= other.has_whole;
  has_doubtful_zero |= other.has_doubtful_zero;
  largest = std::max(largest, other.largest);
  for (std::size_t at = 0; at < earliest.size(); ++at) {
    earliest[at] = std::min(earliest[at], other.earliest[at]);
    latest[at] = std::max(latest[at], other.latest[at]);
  }
}

ValueTally* ColumnTally::find(Form form, std::string_view unit) {
  for (ValueTally& tally : values_) {
    if (tally.form == form && tally.unit == unit) return &tally;
  }
  if (const std::string name = unit_named(unit); name != unit) {
    const auto known = std::ranges::find(values_, name, &ValueTally::unit);
    if (known != values_.end()) return &*known;
  }
  if (values_.size() >= kMostUnits && !unit.empty()) return nullptr;
  ValueTally& tally = values_.emplace_back();
  tally.form = form;
  tally.unit = unit_named(unit);
  return &tally;
}

ColumnTally::Word* ColumnTally::find(std::string_view word) {
  if (words_.size() == kMostWords) return nullptr;  // a mass of words, whose counts no longer matter
  const auto known = std::ranges::find_if(words_, [&](const Word& own) { return own.first.text == word; });
  return known != words_.end() ? &*known : &words_.emplace_back(Word{{std::string(word)}, 0});
}

void ColumnTally::add(const Cell& cell, std::string_view text, std::uint64_t line, std::uint64_t count) {
  if (cell.form == Form::missing) return;
  if (cell.form == Form::number || cell.form == Form::date) {
    if (ValueTally* tally = find(cell.form, cell.unit)) {
      if (tally->count == 0) tally->first = {std::string(text), line};
      return count_value(cell, text, count, *tally);
    }
  }
  word_cells_ += count;
  if (std::ranges::any_of(text, [](char byte) { return byte >= '0' && byte <= '9'; })) words_with_digits_ += count;
  if (Word* word = find(text)) {
    if (word->count == 0) word->first.line = line;
    word->count += count;
  }
}

void ColumnTally::add(const ValueTally& values) {
  if (values.count == 0) return;
  ValueTally& tally = *find(values.form, values.unit);
  if (tally.count == 0 || values.first.line < tally.first.line) tally.first = values.first;
  tally.add(values);
}

void ColumnTally::add(const ColumnTally& other, const PlaceOf& place_of) {
  const auto placed = [&](const Example& example) {
    return Example{example.text, example.line, place_of(example.line)};
  };
  for (const ValueTally& more : other.values_) {
    ValueTally* tally = find(more.form, more.unit);
    if (tally == nullptr) {
      word_cells_ += more.count;
      words_with_digits_ += more.count;
      continue;
    }
    if (tally->count == 0) tally->first = placed(more.first);
    tally->add(more);
  }
  for (const Word& more : other.words_) {
    Word* word = find(more.first.text);
    if (word == nullptr) break;
    if (word->count == 0) word->first = placed(more.first);
    word->count += more.count;
  }
  word_cells_ += other.word_cells_;
  words_with_digits_ += other.words_with_digits_;
}

void ColumnTally::clear() {
  values_.clear();
  words_.clear();
  word_cells_ = words_with_digits_ = 0;
}

}  // namespace sparsefit
