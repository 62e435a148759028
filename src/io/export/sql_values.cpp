#include "io/export/sql_values.hpp"

#include <fmt/format.h>
#include <fmt/ranges.h>

#include "base/words.hpp"
#include "cells/number_cell.hpp"
#include "terms/expressions/level_spellings.hpp"

namespace sparsefit {
namespace {

/// SQLite's parser has a stack of 100 entries.
constexpr std::size_t kDeepestFormula = 4;

bool repeats_operand(NodeKind kind) {
  using enum NodeKind;
  return kind == find || kind == rank || kind == pick || kind == except || kind == clamp || kind == log;
}

/// Leaves out the exact spellings that the loose ones cover in every engine.
std::string match_cell(const SqlDialect& sql, const Expression::Node& node, const std::string& text) {
  Spellings exact;
  for (const auto& [spelling, place] : node.exact) {
    const auto loose = node.loose.find(with_ascii_lowered(spelling));
    if (!is_ascii(spelling) || loose == node.loose.end() || loose->second != place) exact.emplace(spelling, place);
  }
  if (exact.empty() && node.loose.empty()) return spell_number(node.constant);
  std::string all = "COALESCE(";
  if (!exact.empty()) all += sql.match(text, exact) + ", ";
  if (!node.loose.empty()) all += sql.match(fmt::format(fmt::runtime(sql.lower), text), node.loose) + ", ";
  return all + spell_number(node.constant) + ')';
}

std::string find_number(const SqlDialect& sql, const std::string& value, std::span<const double> numbers) {
  Spellings places;
  for (std::size_t at = 0; at < numbers.size(); ++at) places.emplace(spell_number(numbers[at]), at);
  return fmt::format("COALESCE({}, {})", sql.match(fmt::format("CAST(CAST({} AS BIGINT) AS TEXT)", value), places),
                     numbers.size());
}

}  // namespace

SqlValues::SqlValues(const Expression& expression, const SqlDialect& sql, std::vector<std::size_t> uses)
    : nodes_(expression.nodes), sql_(sql), is_stored_(nodes_.size()), steps_(nodes_.size()) {
  for (Value value = nodes_.size(); value-- > 0;) {
    if (uses[value] == 0) continue;
    for (const Value operand : nodes_[value].operands) uses[operand] += repeats_operand(nodes_[value].kind) ? 2 : 1;
  }
  std::vector<std::size_t> depths(nodes_.size());
  for (Value value = 0; value < nodes_.size(); ++value) {
    const Expression::Node& node = nodes_[value];
    if (uses[value] == 0 || node.kind == NodeKind::constant) continue;
    if (node.column && column_places_.emplace(*node.column, columns_.size()).second) columns_.push_back(*node.column);
    std::size_t depth = node.kind == NodeKind::match || node.kind == NodeKind::find ? kDeepestFormula : 1;
    for (const Value operand : node.operands) {
      depth = std::max(depth, depths[operand] + 1);
      steps_[value] = std::max(steps_[value], steps_[operand]);
    }
    is_stored_[value] = uses[value] > 1 || depth >= kDeepestFormula;
    depths[value] = is_stored_[value] ? 0 : depth;
    steps_[value] += is_stored_[value] ? 1 : 0;
  }
}

std::string SqlValues::alias_of_column(std::size_t place) { return fmt::format("c{}", place); }

void SqlValues::add_needs(Value value, Needs& needs) const {
  if (is_stored_[value] && !needs.stored.insert(value).second) return;
  if (nodes_[value].column) needs.columns.insert(column_places_.at(*nodes_[value].column));
  for (const Value operand : nodes_[value].operands) add_needs(operand, needs);
}

std::string SqlValues::use(Value value) const { return is_stored_[value] ? fmt::format("v{}", value) : formula(value); }

std::string SqlValues::read_cell(const Expression::Node& node) const {
  const std::string cell = alias_of_column(column_places_.at(*node.column));
  const std::string text = fmt::format(fmt::runtime(sql_.text), cell);
  if (node.kind == NodeKind::match) return match_cell(sql_, node, text);
  if (node.kind != NodeKind::blank)
    return fmt::format(fmt::runtime(node.kind == NodeKind::time ? sql_.time : sql_.number), cell, text);
  std::vector<std::string> marks;
  for (const auto& [mark, place] : node.loose) marks.push_back(sql_.string(mark));
  return fmt::format("CASE WHEN {} IN ({}) THEN {} END", fmt::format(fmt::runtime(sql_.lower), text),
                     fmt::join(marks, ", "), sql_.literal(0));
}

std::string SqlValues::formula(Value value) const {
  using enum NodeKind;
  const Expression::Node& node = nodes_[value];
  std::array<std::string, 3> operands;
  for (std::size_t at = 0; at < node.operands.size(); ++at) operands[at] = use(node.operands[at]);
  const auto& [a, b, c] = operands;
  const auto literal = [&](std::size_t at) { return sql_.literal(node.numbers[at]); };
  switch (node.kind) {
    case constant: return sql_.literal(node.constant);
    case number:
    case time:
    case blank:
    case match: return read_cell(node);
    case find: return find_number(sql_, a, node.numbers);
    case rank: return sql_.rank(a, node.numbers);
    case pick: return sql_.pick(a, node.numbers);
    case except: {
      std::vector<std::string> marks(node.numbers.size());
      for (std::size_t at = 0; at < marks.size(); ++at) marks[at] = literal(at);
      return fmt::format("CASE WHEN {0} NOT IN ({1}) THEN {0} END", a, fmt::join(marks, ", "));
    }
    case fill: return fmt::format("COALESCE({}, {})", a, b);
    case choose: return fmt::format("CASE WHEN {} IS NULL THEN {} ELSE {} END", a, b, c);
    case clamp:
      return fmt::format("CASE WHEN {0} < {1} THEN {1} WHEN {0} > {2} THEN {2} ELSE {0} END", a, literal(0),
                         literal(1));
    case add: return fmt::format("({} + {})", a, b);
    case subtract: return fmt::format("({} - {})", a, b);
    case multiply: return fmt::format("({} * {})", a, b);
    case divide: return fmt::format("({} / {})", a, b);
    case remainder: return fmt::format("(CAST({} AS BIGINT) % CAST({} AS BIGINT))", a, b);
    case floor: return fmt::format("floor({})", a);
    case log: return fmt::format("CASE WHEN {0} > 0 THEN ln({0}) WHEN {0} = 0 THEN {1} END", a, sql_.minus_infinity);
  }
  return {};
}

}  // namespace sparsefit
