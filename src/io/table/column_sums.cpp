#include "io/table/column_sums.hpp"

#include <algorithm>

#include "cells/cell.hpp"

namespace sparsefit {
namespace {

bool says_total(const SourceColumn& column) {
  return column.type == SourceColumn::Type::strings && names_a_total(column.strings[0]);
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
  // A total may be rounded. Without a label it must be exact, and of too many terms of one sign to be chance. Rates
  // and ids have no sums, but the fewer columns agree, the more terms it takes.
  constexpr double kRounding = 1e-3;
  constexpr double kExactness = 1e-9;
  constexpr double kTellingTerms = 8;
  const bool has_label = std::ranges::any_of(cells.columns, says_total);
  double terms = 0;
  int lead_of_sums = 0;
  for (std::size_t column = 0; column < sums_.size(); ++column) {
    const auto [total, magnitude, count] = sums_[column];
    if (row.columns[column].values.empty() || std::isnan(row.columns[column].values[0]) || total == 0) continue;
    const double miss = std::fabs(row.columns[column].values[0] - total);
    const bool is_sum = has_label ? count >= 2 && miss <= kRounding * std::fabs(total)
                                  : count >= 3 && miss <= kExactness * magnitude && magnitude == std::fabs(total);
    terms += is_sum ? count : 0;
    lead_of_sums += is_sum ? 1 : -1;
  }
  return terms >= (has_label ? 2 : kTellingTerms) * (lead_of_sums >= 0 ? 1 : 4);
}

}  // namespace sparsefit
