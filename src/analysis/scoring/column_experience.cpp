#include "analysis/scoring/column_experience.hpp"

#include <fmt/format.h>

#include <algorithm>
#include <cmath>

#include "cells/cell_match.hpp"
#include "cells/date_cell.hpp"
#include "cells/number_cell.hpp"
#include "io/table/column_names.hpp"

namespace sparsefit {
namespace {

using Band = ColumnExperience::Band;

/// Enough for the hours of a day.
constexpr std::size_t kMostBands = 24;
constexpr double kValueRanges = 10;

void join_into(Band& band, const Band& other) {
  band.rows += other.rows;
  band.sums.add(other.sums);
}

std::vector<Band> bands_of_values(const std::map<double, Band>& by_value, bool are_dates) {
  const auto spell = [&](double value) { return are_dates ? spell_date(value) : spell_number(value); };
  double total = 0;
  for (const auto& entry : by_value) total += entry.second.sums.exposure;
  std::vector<Band> bands;
  std::vector<std::pair<double, double>> ends;
  double before = 0;
  double last_range = NAN;
  for (const auto& [value, own] : by_value) {
    const double range = std::floor((before + own.sums.exposure / 2) / total * kValueRanges);
    if (std::exchange(last_range, range) != range || by_value.size() <= kMostBands) {
      bands.push_back({.name = {}, .has_order = true});
      ends.emplace_back(value, value);
    }
    join_into(bands.back(), own);
    ends.back().second = value;
    before += own.sums.exposure;
  }
  // Ends with many digits are rounded, if that leaves them apart.
  const auto shorten = [&](double value, double width) {
    const double unit = std::pow(10, std::floor(std::log10(width)) - 2);
    return are_dates || value == std::floor(value) ? spell(value)
                                                   : fmt::format("{:.12g}", std::round(value / unit) * unit + 0.0);
  };
  for (std::size_t at = 0; at < bands.size(); ++at) {
    const auto [low, high] = ends[at];
    bands[at].name = low == high ? spell(low) : shorten(low, high - low) + " to " + shorten(high, high - low);
  }
  return bands;
}

void append_levels(const std::map<std::string, Band>& by_identity, std::vector<Band>& bands) {
  std::vector<Band> levels;
  levels.reserve(by_identity.size());
  for (const auto& entry : by_identity) levels.push_back(entry.second);
  std::ranges::stable_sort(levels, std::greater(), [](const Band& level) { return level.sums.exposure; });
  if (levels.size() > kMostBands) {
    Band& rest = levels[kMostBands - 1];
    rest.name = fmt::format("{} others", levels.size() - kMostBands + 1);
    for (const Band& level : std::span(levels).subspan(kMostBands)) join_into(rest, level);
    levels.resize(kMostBands);
  }
  bands.insert(bands.end(), levels.begin(), levels.end());
}

}  // namespace

ColumnExperience::ColumnExperience(const Encoding& encoding, std::string name)
    : name_(std::move(name)), column_{.name = {}, .role = Role::ignored}, parser_(encoding.parser()) {
  const auto known =
      std::ranges::find(encoding.columns, name_key(name_), [](const Column& own) { return name_key(own.name); });
  if (known == encoding.columns.end()) return;
  column_ = *known;
  for (std::size_t duty = 0; duty < kDutyNames.size(); ++duty) {
    if (column_.role == Role::ignored && encoding.duties[duty] == column_.name)
      column_.format = encoding.duty_formats[duty];
  }
}

void ColumnExperience::add(std::string_view cell, const Experience& row) {
  join_into(by_cell_[std::string(unpadded(cell))], {{}, 1, row});
}

double ColumnExperience::value_in(std::string_view cell, bool& is_date) const {
  if (column_.role == Role::categorical || column_.role == Role::text) return NAN;
  const Cell read = column_.role == Role::date ? parser_.read_as_date(cell) : parser_.read(cell);
  if (column_.role == Role::ignored && read.form != Form::date && (read.form != Form::number || read.is_padded))
    return NAN;
  is_date = column_.role == Role::date || (column_.role == Role::ignored && read.form == Form::date);
  return column_.format.value_of(read, cell, is_date ? Role::date : Role::numeric).value;
}

std::vector<Band> ColumnExperience::bands() const {
  // In the order of their spellings, so that the sums do not depend on the hash table.
  std::vector<const std::pair<const std::string, Band>*> cells;
  cells.reserve(by_cell_.size());
  for (const auto& entry : by_cell_) cells.push_back(&entry);
  std::ranges::sort(cells, {}, [](const auto* entry) { return std::string_view(entry->first); });
  std::array<std::map<double, Band>, 2> by_value;  // numbers, then dates
  std::map<std::string, Band> by_identity;
  for (const auto* entry : cells) {
    const auto& [cell, own] = *entry;
    bool is_date = false;
    if (const double value = value_in(cell, is_date); std::isfinite(value)) {
      join_into(by_value[is_date ? 1 : 0][value], own);
      continue;
    }
    const bool is_missing = parser_.is_missing(cell);
    Band& level = by_identity[column_.format.is_exact && !is_missing ? cell : identity_of(cell, parser_)];
    if (own.rows > level.rows) level.name = is_missing ? "missing" : cell;
    join_into(level, own);
  }
  std::vector<Band> all = bands_of_values(by_value[0], false);
  std::ranges::copy(bands_of_values(by_value[1], true), std::back_inserter(all));
  append_levels(by_identity, all);
  return all;
}

}  // namespace sparsefit
