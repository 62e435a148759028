#include "terms/number_term.hpp"

#include <fmt/format.h>

#include <algorithm>

#include "base/text.hpp"
#include "cells/column_verdict.hpp"
#include "terms/feature_writer.hpp"
#include "terms/level_index.hpp"

namespace sparsefit {
namespace {

constexpr std::string_view kMissingLevel = "missing";

bool has_word(const BatchColumn& column, std::size_t row) {
  return !column.codes.empty() && column.codes[row] != BatchColumn::kNoWord;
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
