#pragma once

#include <span>
#include <string>
#include <string_view>

#include "terms/expressions/expression.hpp"

namespace sparsefit {

/// What differs between the engines. In each pattern, {0} is the operand.
struct SqlDialect {
  std::string_view name, title;
  std::size_t most_columns;  ///< of a SELECT
  bool ignores_case;         ///< in the names of columns
  bool has_escapes;          ///< a backslash in a string may start one
  std::string_view real;     ///< makes a literal a double
  std::string_view minus_infinity, greatest;
  std::string_view fence;  ///< keeps the planner from copying a column's formula into each of its uses
  std::string_view text;   ///< a cell of any type as text without padding; empty for NULL
  std::string_view lower;
  std::string_view number, time;  ///< as in NodeKind; {1} is the cell's text
  /// The place of a text among many, or NULL. It must not take a step per spelling.
  std::string (*match_many)(const SqlDialect&, const std::string& text, const Spellings&);
  /// The same for one of many numbers, by its place.
  std::string (*pick_many)(const SqlDialect&, const std::string& place, std::span<const double> numbers);

  /// Throws UsageError for an unknown one.
  static const SqlDialect& named(std::string_view name);

  // The first two throw InputError for text that SQL cannot hold.
  [[nodiscard]] std::string identifier(std::string_view word) const;
  [[nodiscard]] std::string string(std::string_view word) const;
  [[nodiscard]] std::string literal(double value) const;

  [[nodiscard]] std::string match(const std::string& word, const Spellings& spellings) const;
  [[nodiscard]] std::string pick(const std::string& place, std::span<const double> numbers) const;
  [[nodiscard]] std::string rank(const std::string& value, std::span<const double> numbers) const;
};

/// A longer list is searched, so its operand may be written several times.
constexpr std::size_t kMostSqlCases = 16;

/// Joins the items in nested runs, each within `before` and `after`, since engines limit the depth of a formula and the
/// arguments of a function. A single item stays as it is.
std::string join_in_runs(std::span<const std::string> items, std::string_view before, std::string_view between,
                         std::string_view after);

}  // namespace sparsefit
