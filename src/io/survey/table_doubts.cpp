#include "io/survey/table_doubts.hpp"

#include <fmt/format.h>

#include <algorithm>
#include <ranges>

#include "base/text.hpp"
#include "terms/term.hpp"

namespace sparsefit {
namespace {

constexpr std::size_t kMostLoggedColumns = 200;
/// A column is an id or a text if it has a level for this share of the rows, of which there are at least so many.
constexpr double kUniqueShare = 0.9;
constexpr double kLeastRows = 10;

void doubt_category(const Term& term, Observer& observer) {
  const Encoding& encoding = term.encoding;
  const std::string name = quote(term.own().name);
  if (encoding.rows >= kLeastRows && static_cast<double>(term.size()) >= kUniqueShare * encoding.rows) {
    return observer.warn(
        fmt::format("the column {} has a different level in nearly every row, so it cannot predict new rows. Pass it "
                    "to ‹ignore› if it is an id, or to ‹text›.",
                    name));
  }
  const auto level_at = [&](std::size_t at) { return encoding.levels[at]; };
  const auto all = std::views::iota(term.begin, term.end);
  for (const std::size_t at : all) {
    const std::string_view bare = trimmed(level_at(at), ".,;:");
    if (bare.empty() || bare == level_at(at) || !std::ranges::binary_search(all, bare, {}, level_at)) continue;
    return observer.warn(
        fmt::format("the column {} has the levels {} and {}, which differ only in a stop, and get separate weights. If "
                    "they are one, use one spelling.",
                    name, quote(bare), quote(level_at(at))));
  }
}

}  // namespace

std::string describe_joined(std::string_view column, std::string_view spelling, std::string_view level,
                            std::size_t count, std::string_view noun) {
  return fmt::format("column {}: {} and {} are one {}{}; ‹exact› keeps them apart", quote(column), quote(level),
                     quote(spelling), noun,
                     count > 1 ? fmt::format(", and {} joined likewise", counted(count - 1, "more spelling")) : "");
}

void report_columns(const Encoding& encoding, Observer& observer) {
  const std::vector<ColumnSummary> columns = summarise_columns(encoding);
  for (const auto& [name, role, detail] : std::span(columns).first(std::min(columns.size(), kMostLoggedColumns)))
    observer.note(fmt::format("column {}: {}{}{}", quote(name), role, detail.empty() ? "" : ", ", detail));
  if (columns.size() > kMostLoggedColumns)
    observer.note(
        fmt::format("`sparsefit inspect` lists {}", counted(columns.size() - kMostLoggedColumns, "more column")));
  for (const Term& term : terms_of(encoding)) {
    if (term.kind == TermKind::category) doubt_category(term, observer);
  }
}

}  // namespace sparsefit
