#include "terms/term.hpp"

#include <algorithm>

#include "base/checksum.hpp"
#include "cells/cell_match.hpp"
#include "data/id_table.hpp"
#include "terms/shapes/shape_term.hpp"

namespace sparsefit {
namespace {

std::string guarded(std::string_view text, std::string_view marks) {
  if (text.find_first_of(marks) == std::string_view::npos && !text.starts_with('"')) return std::string(text);
  std::string quoted = "\"";
  for (const char letter : text) quoted.append(letter == '"' ? 2 : 1, letter);
  return quoted + '"';
}

}  // namespace

Term::Term(const Encoding& whole, std::size_t place)
    : encoding(whole),
      index(place),
      begin(whole.begin_of(place)),
      kind(whole.terms[place].kind),
      column(whole.terms[place].column),
      partner(whole.terms[place].partner),
      end(whole.terms[place].end),
      axes(whole.terms[place].axes) {}

const TermRules& Term::rules() const {
  constexpr std::array<const TermRules& (*)(), kTermNames.size()> kRules{number_rules, category_rules, text_rules,
                                                                         text_rules,   cross_rules,    hash_rules,
                                                                         date_rules,   shape_rules,    shape_rules};
  return kRules[static_cast<std::size_t>(kind)]();
}

std::string Term::title() const {
  if (kind == TermKind::hashed) return "#";
  if (kind == TermKind::pair) return title_of(encoding, axes[0]) + ':' + title_of(encoding, axes[1]);
  return kind == TermKind::cross ? own().name + ':' + encoding.columns[partner].name : own().name;
}

bool Term::is_hashed() const {
  return encoding.hash_bits > 0 && kind != TermKind::hashed && axes.empty() &&
         (!has_values(own().role) || (kind == TermKind::cross && !has_values(encoding.columns[partner].role)));
}

LevelKey::LevelKey(const Term& term)
    : seed_(checksum(term.kind == TermKind::pair ? term.title() : term.own().name,
                     static_cast<std::uint64_t>(term.kind))),
      mask_(term.is_hashed() ? (std::uint64_t{1} << term.encoding.hash_bits) - 1 : UINT64_MAX) {
  if (term.kind == TermKind::cross) seed_ = checksum(term.encoding.columns[term.partner].name, seed_);
  // A small seed can cancel a name's last byte, so the category x10 could have the keys of the number x11.
  if (!term.is_hashed()) seed_ = checksum(term.kind_name(), seed_);
}

std::uint64_t LevelKey::operator()(std::string_view level) const { return checksum(level, seed_) & mask_; }

void Moments::add(const Moments& other) {
  weight.add(other.weight);
  sum.add(other.sum);
  lowest = std::min(lowest, other.lowest);
  highest = std::max(highest, other.highest);
}

void Observations::clear(std::size_t terms) {
  keys.clear();
  places.clear();
  levels.clear();
  moments.assign(terms, {});
  has_unspaced_text = false;
}

void Findings::join_spellings(const Term& term) {
  if (levels.size() < 2) return;
  const CellParser parser = term.encoding.parser();
  join_spellings(parser, [&](std::string_view level) { return identity_of(term, level, parser); });
}

void Findings::join_spellings(const CellParser& parser, const std::function<std::string(std::string_view)>& identity) {
  // Where some numbers have leading zeros, all are codes, and 250.0 is not 250.00.
  const auto is_padded = [&](const Level& level) {
    return level.text.starts_with('0') && parser.read(level.text).is_padded;
  };
  const bool has_codes = std::ranges::any_of(levels, is_padded);
  std::ranges::sort(levels, {}, [](const Level& level) { return std::tuple(level.in_prior, ~level.rows, level.text); });
  Buffer<std::uint64_t> keys;
  for (const Level& level : levels) {
    const bool is_code = has_codes && parser.read(level.text).form == Form::number;
    keys.push_back(is_code ? checksum(level.text, 1) : checksum(identity(level.text)));
  }
  IdTable identities;
  Buffer<std::uint32_t> numbers(keys.size());
  identities.add(keys, numbers.data());
  std::vector<Level> kept;
  std::vector<std::size_t> taker;
  for (std::size_t at = 0; at < levels.size(); ++at) {
    const bool is_first = numbers[at] == taker.size();
    if (is_first) taker.push_back(kept.size());
    if (is_first || levels[at].in_prior != kNew) {
      kept.push_back(levels[at]);
      continue;
    }
    Level& level = kept[taker[numbers[at]]];
    level.rows += levels[at].rows;
    joined.emplace_back(levels[at].text, level.text);
  }
  levels = std::move(kept);
}

void Findings::drop_rare_levels() {
  std::erase_if(levels, [&](const Level& level) { return is_rare(level); });
}

void Findings::sort_levels() { std::ranges::sort(levels, {}, &Level::text); }

std::string identity_of(const Term& term, std::string_view level, const CellParser& parser) {
  return term.rules().respell(term, level, [&](std::string_view cell, const Column& column) {
    return column.format.is_exact ? std::string(cell) : identity_of(cell, parser);
  });
}

std::string value_of(const Term& term, std::string_view level, const CellParser& parser) {
  return term.rules().respell(term, level,
                              [&](std::string_view cell, const Column& /*column*/) { return value_of(cell, parser); });
}

std::string column_part(const Column& column) {
  return guarded(column.name, column.name.starts_with('#') ? "#" : "=:*");
}

std::string level_part(const Column& column, std::string_view level) {
  if (has_values(column.role) && level.empty()) return column_part(column);
  return column_part(column) + '=' + guarded(level, "*");
}

}  // namespace sparsefit
