#include "io/table/column_sums.hpp"

#include <algorithm>

#include "base/text.hpp"

namespace sparsefit {
namespace {

bool says_total(const SourceColumn& column) {
  constexpr std::array<std::string_view, 12> kWords{"total", "sum",   "gesamt", "totaal", "somme", "ergebnis",
                                                    "all",   "итого", "合计",   "合計",   "总计",  "razem"};
  if (column.type != SourceColumn::Type::strings) return false;
  const std::string text = folded(column.strings[0]);
  return std::ranges::any_of(kWords,
                             [&](std::string_view word) { return text.starts_with(word) || text.ends_with(word); });
}

}  // namespace

void ColumnSums::add(const TableBatch& batch) {
  sums_.resize(batch.columns.size());
  for (std::size_t column = 0; column < sums_.size(); ++column) {
    Sum sum = sums_[column];
    for (const double value : batch.columns[column].values) {
      const double term = std::isnan(value) ? 0 : value;
      sum = {sum.total + term, sum.magnitude + std::fabs(term), sum.terms + (term != 0 ? 1 : 0)};
    }
    sums_[column] = sum;
  }
}

bool ColumnSums::are_in(const TableBatch& row, const SourceBatch& cells) const {
  // A total may be rounded. Without a label it must be exact, and of too many terms of one sign to be chance.
  constexpr double kRounding = 1e-3;
  constexpr double kExactness = 1e-9;
  constexpr double kTellingTerms = 8;
  const bool has_label = std::ranges::any_of(cells.columns, says_total);
  double terms = 0;
  for (std::size_t column = 0; column < sums_.size(); ++column) {
    const auto [total, magnitude, count] = sums_[column];
    if (row.columns[column].values.empty() || total == 0) continue;
    const double miss = std::fabs(row.columns[column].values[0] - total);
    if (has_label && count >= 2 && miss <= kRounding * std::fabs(total)) return true;
    terms += count >= 3 && miss <= kExactness * magnitude && magnitude == std::fabs(total) ? count : 0;
  }
  return terms >= kTellingTerms;
}

}  // namespace sparsefit
