#include "io/export/sql_steps.hpp"

#include <fmt/format.h>
#include <fmt/ranges.h>

#include <set>

#include "base/text.hpp"
#include "io/export/model_expression.hpp"
#include "io/export/sql_values.hpp"
#include "terms/expressions/level_spellings.hpp"

namespace sparsefit {
namespace {

/// Plain words between dots are a schema and its table. Anything else is one name.
std::string table_name(const SqlDialect& sql, const std::string& table) {
  std::vector<std::string> parts = split(table, '.');
  const auto is_plain = [](const std::string& part) {
    return !part.empty() &&
           with_ascii_lowered(part).find_first_not_of("abcdefghijklmnopqrstuvwxyz0123456789_") == std::string::npos;
  };
  if (parts.empty() || !std::ranges::all_of(parts, is_plain)) parts = {table};
  for (std::string& part : parts) part = sql.identifier(part);
  return fmt::format("{}", fmt::join(parts, "."));
}

void check_distinct(const SqlDialect& sql, std::span<const std::string> columns) {
  std::map<std::string, std::string> seen;
  for (const std::string& name : columns) {
    if (const auto [other, is_new] = seen.emplace(with_ascii_lowered(name), name); !is_new && sql.ignores_case)
      refuse_format(sql.title, fmt::format("both the columns {} and {}, since it ignores letter case. Rename one.",
                                           quote(other->second), quote(name)));
  }
}

}  // namespace

SqlSteps::SqlSteps(const SqlDialect& sql, const std::string& table, std::span<const std::string> columns,
                   std::span<const std::string> kept)
    : sql_(sql), kept_(kept) {
  check_distinct(sql, columns);
  while (folded(table).starts_with(prefix_)) prefix_ += '_';
  // Without the table's alias, SQLite would take the name of a column that it lacks for a string.
  std::vector<std::string> items;
  items.reserve(columns.size() + kept.size());
  for (std::size_t at = 0; at < columns.size(); ++at)
    items.push_back(fmt::format("t.{} AS {}", sql.identifier(columns[at]), SqlValues::alias_of_column(at)));
  for (std::size_t at = 0; at < kept.size(); ++at)
    items.push_back(fmt::format("t.{} AS k{}", sql.identifier(kept[at]), at));
  if (items.empty()) items.emplace_back("1 AS one");
  text_ = fmt::format("{} AS ({})", last_step(), select(items, table_name(sql, table) + " AS t"));
}

std::string SqlSteps::select(std::span<const std::string> items, const std::string& from) const {
  if (items.size() > sql_.most_columns)
    refuse_format(sql_.title, fmt::format("this model, which needs more than its {} at once. Use fewer columns or "
                                          "classes, or another ‹dialect›.",
                                          counted(sql_.most_columns, "column")));
  std::string text = "SELECT";
  for (const std::string& item : items) {
    const bool is_alias = item.find(' ') == std::string::npos;
    text += fmt::format("{}{}{}", &item == items.data() ? "" : ",", is_alias ? " " : "\n  ", item);
  }
  return text + "\nFROM " + from;
}

void SqlSteps::add(std::vector<std::string> items) {
  for (std::size_t at = 0; at < kept_.size(); ++at) items.push_back(fmt::format("k{}", at));
  const std::string step = select(items, last_step());
  ++count_;
  text_ += fmt::format(",\n{} AS ({}{})", last_step(), step, sql_.fence);
}

std::string SqlSteps::finish(std::span<const Result> results) const {
  std::vector<std::string> items;
  std::set<std::string> taken;
  for (std::size_t at = 0; at < kept_.size(); ++at) {
    items.push_back(fmt::format("k{} AS {}", at, sql_.identifier(kept_[at])));
    taken.insert(folded(kept_[at]));
  }
  for (const Result& result : results) {
    std::string name = result.name;
    while (!taken.insert(folded(name)).second) name.insert(0, 1, '_');
    items.push_back(fmt::format("{} AS {}", result.formula, sql_.identifier(name)));
  }
  return select(items, fmt::format("(WITH\n{}\nSELECT * FROM {}) AS scored\n", text_, last_step()));
}

}  // namespace sparsefit
