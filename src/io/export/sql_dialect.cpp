#include "io/export/sql_dialect.hpp"

#include <fmt/format.h>
#include <fmt/ranges.h>

#include <functional>

#include "base/error.hpp"
#include "base/text.hpp"
#include "io/export/model_expression.hpp"

namespace sparsefit {
namespace {

using KeyAt = std::function<std::string(std::size_t)>;
using CasesIn = std::function<std::string(std::size_t begin, std::size_t end)>;

/// Narrows ascending keys down to a few by nested comparisons.
std::string search_tree(const std::string& operand, std::size_t begin, std::size_t end, const KeyAt& key_at,
                        const CasesIn& cases_in) {
  if (end - begin <= kMostSqlCases) return cases_in(begin, end);
  std::size_t step = kMostSqlCases;
  while (step * kMostSqlCases < end - begin) step *= kMostSqlCases;
  std::string text = "CASE";
  for (; begin + step < end; begin += step) {
    text += fmt::format("\n WHEN {} < {} THEN {}", operand, key_at(begin + step),
                        search_tree(operand, begin, begin + step, key_at, cases_in));
  }
  return text + fmt::format("\n ELSE {} END", search_tree(operand, begin, end, key_at, cases_in));
}

std::string match_by_cases(const SqlDialect& sql, const std::string& text, const Spellings& spellings) {
  const std::vector<std::pair<std::string_view, std::size_t>> all(spellings.begin(), spellings.end());
  // SQLite compares each constant with all earlier ones, which takes seconds for 10,000. This key counts as none.
  const std::string_view pattern = all.size() > 1000 ? " WHEN ifnull({}, random()) THEN {}" : " WHEN {} THEN {}";
  const auto key_at = [&](std::size_t at) { return sql.string(all[at].first); };
  return search_tree(text, 0, all.size(), key_at, [&](std::size_t begin, std::size_t end) {
    std::string cases = "CASE " + text;
    for (std::size_t at = begin; at < end; ++at)
      cases += fmt::format(fmt::runtime(pattern), key_at(at), all[at].second);
    return cases + " END";
  });
}

std::string pick_by_cases(const SqlDialect& sql, const std::string& place, std::span<const double> numbers) {
  const auto key_at = [](std::size_t at) { return std::to_string(at); };
  return search_tree(place, 0, numbers.size(), key_at, [&](std::size_t begin, std::size_t end) {
    // Counting from the first of these keeps the different constants few.
    std::string cases;
    for (std::size_t at = begin; at < end; ++at) {
      if (numbers[at] != 0) cases += fmt::format(" WHEN {} THEN {}", at - begin, sql.literal(numbers[at]));
    }
    if (cases.empty()) return sql.literal(0);
    return fmt::format("CASE {}{}{} ELSE {} END", place, begin == 0 ? "" : fmt::format(" - {}", begin), cases,
                       sql.literal(0));
  });
}

std::string match_by_json(const SqlDialect& sql, const std::string& text, const Spellings& spellings) {
  std::string object = "{";
  for (const auto& [spelling, place] : spellings) {
    object += object.size() > 1 ? ",\"" : "\"";
    for (const char letter : spelling) {
      // A NUL stays, to be refused below.
      const bool is_special = letter == '"' || letter == '\\' || (letter > 0 && letter < ' ');
      object += is_special ? fmt::format("\\u{:04x}", static_cast<int>(letter)) : std::string(1, letter);
    }
    object += fmt::format("\":{}", place);
  }
  return fmt::format("({}::jsonb ->> {})::int", sql.string(object + '}'), text);
}

std::string pick_by_array(const SqlDialect& /*sql*/, const std::string& place, std::span<const double> numbers) {
  return fmt::format("('{{{}}}'::float8[])[({})::int + 1]", fmt::join(numbers, ","), place);
}

std::string match_by_enum(const SqlDialect& sql, const std::string& text, const Spellings& spellings) {
  std::vector<std::string> keys;
  std::vector<std::size_t> places;
  for (const auto& [spelling, place] : spellings) {
    keys.push_back(sql.string(spelling));
    places.push_back(place);
  }
  return fmt::format("('[{}]'::INTEGER[])[enum_code(TRY_CAST({} AS ENUM({})))::INTEGER + 1]", fmt::join(places, ","),
                     text, fmt::join(keys, ", "));
}

std::string pick_by_list(const SqlDialect& /*sql*/, const std::string& place, std::span<const double> numbers) {
  return fmt::format("('[{}]'::DOUBLE[])[({})::INTEGER + 1]", fmt::join(numbers, ","), place);
}

// A cell may have any type, so it is read through its text unless the engine has a cast that cannot fail.
constexpr std::array kSqlDialects{
    SqlDialect{.name = "sqlite",
               .title = "SQLite",
               .most_columns = 2000,
               .ignores_case = true,
               .has_escapes = false,
               .real = "{0}",
               .minus_infinity = "-9e999",
               .greatest = "max(",
               .fence = " LIMIT -1 OFFSET 0",
               .text = "trim(COALESCE({0}, ''), char(32, 9, 10, 13, 160))",
               .lower = "lower({0})",
               // The comparison converts text only if all of it is a number.
               .number = "CASE WHEN CAST({0} AS NUMERIC) = {0} THEN CAST({0} AS REAL) "
                         "ELSE CASE lower({0}) WHEN 'true' THEN 1e0 WHEN 'false' THEN 0e0 END END",
               .time = "CASE WHEN {1} GLOB '[12]*' AND {1} LIKE '____-__-__%' THEN round((julianday({1}) - 2440587.5) "
                       "* 864e5) / 1e3 END",
               .match_many = match_by_cases,
               .pick_many = pick_by_cases},
    SqlDialect{.name = "postgresql",
               .title = "PostgreSQL",
               .most_columns = 1664,
               .ignores_case = false,
               .has_escapes = true,
               .real = "{0}::float8",
               .minus_infinity = "'-Infinity'::float8",
               .greatest = "GREATEST(",
               .fence = " OFFSET 0",
               .text = R"(btrim(COALESCE({0}::text, ''), E' \t\n\r') COLLATE "C")",
               .lower = "lower({0})",
               .number = "CASE WHEN {0}::text ~ '^ *[-+]?([0-9]+[.]?[0-9]*|[.][0-9]+)([eE][-+]?[0-9]+)? *$' "
                         "THEN {0}::text::float8 "
                         "ELSE CASE lower({0}::text) WHEN 'true' THEN 1::float8 WHEN 'false' THEN 0::float8 END END",
               // JSON has a date in ISO form whatever the session's DateStyle.
               .time = "CASE WHEN to_jsonb({0}) #>> '{{}}' ~ '^ *[12]...-..-...*:.*(Z|[-+][0-9:]+) *$' "
                       "THEN extract(epoch FROM (to_jsonb({0}) #>> '{{}}')::timestamptz)::float8 "
                       "WHEN to_jsonb({0}) #>> '{{}}' ~ '^ *[12]...-..-..' "
                       "THEN extract(epoch FROM (to_jsonb({0}) #>> '{{}}')::timestamp)::float8 END",
               .match_many = match_by_json,
               .pick_many = pick_by_array},
    SqlDialect{.name = "duckdb",
               .title = "DuckDB",
               .most_columns = 100'000,
               .ignores_case = true,
               .has_escapes = false,
               .real = "{0}",
               .minus_infinity = "'-Infinity'::DOUBLE",
               .greatest = "GREATEST(",
               .fence = "",
               .text = "trim(COALESCE({0}::VARCHAR, ''), ' ' || chr(9) || chr(10) || chr(13) || chr(160))",
               .lower = "lower({0})",
               .number = "CASE WHEN isfinite(TRY_CAST({0} AS DOUBLE)) THEN TRY_CAST({0} AS DOUBLE) "
                         "ELSE CASE lower({0}::VARCHAR) WHEN 'true' THEN 1e0 WHEN 'false' THEN 0e0 END END",
               .time = "CASE WHEN regexp_matches({1}, '^[12]...-..-...*:.*(Z|[-+][0-9:]+)$') "
                       "THEN epoch_us(TRY_CAST({1} AS TIMESTAMPTZ)) / 1e6 "
                       "WHEN regexp_matches({1}, '^[12]...-..-..') THEN epoch_us(TRY_CAST({1} AS TIMESTAMP)) / 1e6 END",
               .match_many = match_by_enum,
               .pick_many = pick_by_list}};

std::string enclosed(std::string_view text, char mark, std::string_view doubled) {
  if (text.find('\0') != std::string_view::npos)
    refuse_format("SQL", fmt::format("the NUL character in {}. Remove it from the data.", quote(text)));
  std::string all(1, mark);
  for (const char letter : text) all.append(doubled.find(letter) == std::string_view::npos ? 1 : 2, letter);
  return all + mark;
}

}  // namespace

const SqlDialect& SqlDialect::named(std::string_view name) {
  const auto* found = std::ranges::find(kSqlDialects, name, &SqlDialect::name);
  if (found == kSqlDialects.end())
    throw UsageError(fmt::format("‹dialect› {} is unknown. Use sqlite, postgresql or duckdb.", quote(name)));
  return *found;
}

std::string SqlDialect::identifier(std::string_view word) const {
  if (word.empty()) refuse_format(title, "an empty name. Give the column or the table one.");
  return enclosed(word, '"', "\"");
}

std::string SqlDialect::string(std::string_view word) const {
  const bool needs_escapes = has_escapes && word.find('\\') != std::string_view::npos;
  return needs_escapes ? 'E' + enclosed(word, '\'', "'\\") : enclosed(word, '\'', "'");
}

std::string SqlDialect::literal(double value) const {
  // Without an exponent, DuckDB would take it for a decimal.
  const std::string digits = fmt::format("{}", value);
  return fmt::format(fmt::runtime(real), digits.find('e') == std::string::npos ? digits + "e0" : digits);
}

std::string SqlDialect::match(const std::string& word, const Spellings& spellings) const {
  return (spellings.size() > kMostSqlCases ? match_many : match_by_cases)(*this, word, spellings);
}

std::string SqlDialect::pick(const std::string& place, std::span<const double> numbers) const {
  return (numbers.size() > 2 ? pick_many : pick_by_cases)(*this, place, numbers);
}

std::string SqlDialect::rank(const std::string& value, std::span<const double> numbers) const {
  const auto key_at = [&](std::size_t count) { return literal(numbers[count - 1]); };
  return search_tree(value, 0, numbers.size() + 1, key_at, [&](std::size_t begin, std::size_t end) {
    std::string cases;
    for (std::size_t count = begin; count + 1 < end; ++count)
      cases += fmt::format(" WHEN {} < {} THEN {}", value, key_at(count + 1), count);
    return cases.empty() ? std::to_string(begin) : fmt::format("CASE{} ELSE {} END", cases, end - 1);
  });
}

std::string join_in_runs(std::span<const std::string> items, std::string_view before, std::string_view between,
                         std::string_view after) {
  constexpr std::size_t kLongestRun = 32;
  if (items.size() == 1) return items[0];
  if (items.size() <= kLongestRun) return fmt::format("{}{}{}", before, fmt::join(items, between), after);
  std::vector<std::string> runs;
  for (std::size_t at = 0; at < items.size(); at += kLongestRun)
    runs.push_back(join_in_runs(items.subspan(at, std::min(kLongestRun, items.size() - at)), before, between, after));
  return join_in_runs(runs, before, between, after);
}

}  // namespace sparsefit
