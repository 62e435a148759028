#pragma once

#include "io/export/sql_dialect.hpp"

namespace sparsefit {

/// A query as a chain of steps, each of which selects from the one before. It has no join, so each row gives one row.
class SqlSteps {
 public:
  /// The first step selects these columns of the table, as c0, c1 and so on. All steps pass on the `kept` ones.
  SqlSteps(const SqlDialect& sql, const std::string& table, std::span<const std::string> columns,
           std::span<const std::string> kept);

  /// Throws InputError for more items than the engine takes.
  void add(std::vector<std::string> items);

  struct Result {
    std::string formula, name;
  };
  /// The whole SELECT, with the kept columns and then these.
  [[nodiscard]] std::string finish(std::span<const Result> results) const;

 private:
  [[nodiscard]] std::string select(std::span<const std::string> items, const std::string& from) const;
  [[nodiscard]] std::string last_step() const { return prefix_ + std::to_string(count_); }

  const SqlDialect& sql_;
  std::span<const std::string> kept_;
  std::string prefix_ = "step";
  std::string text_;
  std::size_t count_ = 0;
};

}  // namespace sparsefit
