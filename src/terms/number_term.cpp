#include "terms/number_term.hpp"

#include <fmt/format.h>

#include <algorithm>

#include "base/text.hpp"
#include "cells/column_verdict.hpp"
#include "terms/expressions/level_spellings.hpp"
#include "terms/feature_writer.hpp"
#include "terms/level_index.hpp"

namespace sparsefit {
namespace {

constexpr std::string_view kMissingLevel = "missing";

bool has_word(const BatchColumn& column, std::size_t row) {
  return !column.codes.empty() && column.codes[row] != BatchColumn::kNoWord;
}

/// Whether a cell that another program cannot read is surely no value, as "$1,200" and "3 May 2024" would be.
bool has_plain_values(const Column& column) {
  const CellFormat& format = column.format;
  return column.role == Role::numeric && format.unit.empty() && format.convention == kPoint && !format.may_group &&
         !format.dash_is_zero;
}

std::vector<double> numbers_for_missing(const Term& term) {
  std::vector<double> numbers;
  for (const std::string& mark : term.encoding.missing) {
    const Cell cell = CellParser().read(mark);
    if (term.own().role == Role::numeric && cell.form == Form::number && cell.unit.empty())
      numbers.push_back(cell.value);
  }
  return numbers;
}

/// Gives the place of a word among the levels before `end`, or else that of the level for a missing number.
Expression::Node match_words(const Term& term, std::size_t end, std::size_t missing) {
  Expression::Node node = LevelSpellings(term, term.begin + 1, end).match();
  for (Spellings* spellings : {&node.exact, &node.loose}) {
    for (auto& [spelling, place] : *spellings) place = place < end - term.begin - 1 ? place : missing;
  }
  node.constant = static_cast<double>(missing);
  return node;
}

}  // namespace

bool NumberRules::is_valid(const Term& term) const {
  return term.own().role == Role::numeric && term.size() > 0 && term.encoding.levels[term.begin].empty();
}

void NumberRules::observe(const Term& term, const Batch& batch, Observations& found) const {
  const BatchColumn& column = batch.columns[term.column];
  const LevelKey key(term);
  Moments moments;
  std::size_t missing = 0;
  for (std::size_t row = 0; row < batch.rows; ++row) {
    const double value = column.values[row];
    if (!std::isnan(value)) {
      if (batch.weights.empty()) {
        ++moments.weight.high;
        moments.sum.add(value);
      } else {
        moments.weight.add(batch.weights[row]);
        moments.sum.add(batch.weights[row] * value);
      }
      moments.lowest = std::min(moments.lowest, value);
      moments.highest = std::max(moments.highest, value);
    } else if (has_word(column, row)) {
      found.add(term, key(column.word_of(row)), column.word_of(row), row);
    } else {
      ++missing;
    }
  }
  if (missing > 0) found.add(term, key(kMissingLevel), kMissingLevel, batch.rows, missing);
  found.moments[term.index] = moments;
}

void NumberRules::settle(const Term& term, Findings& findings) const {
  using Level = Findings::Level;
  std::vector<Level>& levels = findings.levels;
  const auto take = [&](std::string_view text) {
    const auto found = std::ranges::find(levels, text, &Level::text);
    const Level level = found == levels.end() ? Level{text} : *found;
    if (found != levels.end()) levels.erase(found);
    return level;
  };
  Level value = take("");
  Level missing = take(kMissingLevel);
  value.rows = findings.rows;
  findings.join_spellings(term);
  // A word that does not recur, or is one of a mass, is only a missing number.
  std::ranges::sort(levels, {}, [](const Level& level) { return std::tuple(level.in_prior, ~level.rows, level.text); });
  while (!levels.empty() && levels.back().in_prior == Findings::kNew &&
         (levels.size() > kMostWordLevels || levels.back().rows < std::max<std::uint64_t>(2, findings.least_rows))) {
    missing.rows += levels.back().rows;
    levels.pop_back();
  }
  findings.sort_levels();
  if (missing.rows > 0 || missing.in_prior != Findings::kNew) levels.insert(levels.begin(), missing);
  levels.insert(levels.begin(), value);
  const auto& [weight, sum, lowest, highest] = findings.moments;
  if (!findings.has_prior && weight.value() > 0) findings.mean = sum.value() / weight.value() / scale_of(term).step;
}

Gaps NumberRules::encode(const Term& term, const Batch& batch, const LevelIndex& index, FeatureWriter& out) const {
  const BatchColumn& column = batch.columns[term.column];
  const auto [step, origin] = scale_of(term);
  const auto first = static_cast<std::uint32_t>(term.begin);
  const double filler = term.own().mean - origin;
  std::size_t lacking = 0;
  const std::span values = out.add_band();
  for (std::size_t row = 0; row < batch.rows; ++row) {
    const double value = column.values[row];
    values[row] = {first, std::isnan(value) ? filler : (step == 1 ? value : value / step) - origin};
    lacking += std::isnan(value) ? 1 : 0;
  }
  Gaps gaps;
  if (lacking == 0) return gaps;
  const std::uint32_t missing = index.find_exact(term, kMissingLevel);
  const Buffer<std::uint32_t> words = index.find(term, column.words);
  const std::span levels = out.add_band();
  for (std::size_t row = 0; row < batch.rows; ++row) {
    std::uint32_t number = IdTable::kAbsent;
    if (has_word(column, row)) {
      number = words[column.codes[row]];
      gaps.unseen += number == IdTable::kAbsent ? 1 : 0;
    } else if (std::isnan(column.values[row])) {
      ++gaps.missing_rows;
    }
    if (number == IdTable::kAbsent && std::isnan(column.values[row])) number = missing;
    levels[row] = {number, number == IdTable::kAbsent ? 0.0 : 1.0};
  }
  gaps.unknown_rows = gaps.unseen;
  return gaps;
}

std::size_t NumberRules::express_value(const Term& term, std::size_t end, Expression& out) const {
  using enum NodeKind;
  const Column& column = term.own();
  const auto [step, origin] = scale_of(term);
  std::vector<std::string> gaps;
  for (std::size_t at = term.begin + 1; at < end; ++at) gaps.emplace_back(term.encoding.levels[at]);
  const auto missing = static_cast<std::size_t>(std::ranges::find(gaps, kMissingLevel) - gaps.begin());

  const std::vector<double> marks = numbers_for_missing(term);
  const Expression::Value cell = out.read(column.role == Role::date ? time : number, column.name);
  const Expression::Value value = marks.empty() ? cell : out.apply(except, {cell}, marks);
  Expression::Value filler = out.constant(column.mean - origin);
  if (!column.format.takes_words || !has_plain_values(column)) {
    // A cell that cannot be read leaves the feature missing, and so the prediction.
    Expression::Value zero = out.add(blank_node(term, column.format.takes_words ? gaps : std::vector<std::string>()));
    if (!marks.empty()) zero = out.apply(choose, {cell, zero, out.constant(0)});
    filler = out.apply(add, {filler, zero});
  }
  const Expression::Value scaled = step == 1 ? value : out.with(subtract, out.with(divide, value, step), origin);
  out.parts.push_back({std::nullopt, out.apply(fill, {scaled, filler}), {term.begin + 1}});
  if (gaps.empty()) return value;
  const bool has_words = gaps.size() > 1 || missing != 0;
  const Expression::Value gap = has_words ? out.add(match_words(term, end, missing)) : out.constant(0);
  out.add_levels(out.apply(choose, {value, gap, out.constant(static_cast<double>(gaps.size()))}), term.begin + 1, end);
  return value;
}

bool NumberRules::express(const Term& term, Expression& out) const {
  express_value(term, term.end, out);
  return true;
}

std::string NumberRules::name_of(const Term& term, std::string_view level) const {
  return level_part(term.own(), level);
}

std::string NumberRules::describe_gaps(const Term& term, std::size_t end) {
  std::string text;
  for (std::size_t at = term.begin + 1; at < end; ++at) {
    const std::string_view level = term.encoding.levels[at];
    text += fmt::format(", {} in {}", level == kMissingLevel ? std::string(level) : quote(level),
                        counted(static_cast<std::uint64_t>(std::max(term.encoding.counts[at], 0.0)), "row"));
  }
  return text;
}

std::string NumberRules::describe(const Term& term) const {
  const CellFormat& format = term.own().format;
  std::string text =
      format.unit.empty() ? "" : (format.unit == "%" ? "from per cent, " : "in " + printable(format.unit) + ", ");
  if (format.convention == kComma) text += "decimal commas, ";
  return fmt::format("{}mean {:.6g}{}", text, term.own().mean, describe_gaps(term, term.end));
}

const TermRules& number_rules() {
  static const NumberRules rules;
  return rules;
}

}  // namespace sparsefit
