#pragma once

#include <set>

#include "io/export/sql_dialect.hpp"

namespace sparsefit {

/// Spells an expression's nodes in SQL. One that is used twice, or lies deep, is stored as a column of an earlier step.
class SqlValues {
 public:
  using Value = Expression::Value;

  /// What some formulas read.
  struct Needs {
    std::set<std::size_t> columns;  ///< places in columns()
    std::set<Value> stored;
  };

  /// Per node, `uses` says how often the query itself writes it. The expression must outlive this.
  SqlValues(const Expression& expression, const SqlDialect& sql, std::vector<std::size_t> uses);

  /// The names of those that are in use.
  [[nodiscard]] const std::vector<std::string>& columns() const { return columns_; }
  [[nodiscard]] static std::string alias_of_column(std::size_t place);

  /// Adds all that the value depends on, and itself if it is stored.
  void add_needs(Value value, Needs& needs) const;
  /// How many steps must have been taken before the value can be used.
  [[nodiscard]] std::size_t steps_before(Value value) const { return steps_[value]; }

  /// Its alias if it is stored, and else its formula.
  [[nodiscard]] std::string use(Value value) const;
  [[nodiscard]] std::string formula(Value value) const;

 private:
  [[nodiscard]] std::string read_cell(const Expression::Node& node) const;

  const std::vector<Expression::Node>& nodes_;
  const SqlDialect& sql_;
  std::vector<bool> is_stored_;
  std::vector<std::size_t> steps_;
  std::vector<std::string> columns_;
  std::map<std::string, std::size_t> column_places_;
};

}  // namespace sparsefit
