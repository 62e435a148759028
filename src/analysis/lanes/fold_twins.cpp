#include "analysis/lanes/fold_twins.hpp"

#include <bit>
#include <cmath>
#include <ranges>

namespace sparsefit {
namespace {

/// Longer columns are seldom twins in a fold alone, and then differ in a small share of their rows.
constexpr std::size_t kLongestFoldTwin = 64;

/// Equal for columns that are multiples of each other in those rows, and pay the same for their effect. 0 for none.
std::uint64_t fold_signature(const FloatColumn& column, std::span<const double> row_weights) {
  std::uint64_t sum = 0;
  float first = 0;
  for (std::uint32_t at = 0; at < column.count && column.rows != nullptr; ++at) {
    if (row_weights[column.rows[at]] == 0 || column.values[at] == 0) continue;
    if (first == 0) first = column.values[at];
    sum += hash_of_entry(column.rows[at], column.values[at] / first);
  }
  if (first == 0) return 0;
  const float price = column.factor * (column.unit == 0 ? -1 : column.unit / std::fabs(first));
  return sum + hash_of_entry(UINT32_MAX, price);
}

}  // namespace

void keep_first_twins(FloatColumns& matrix) {
  for (FloatColumns::Feature& feature : std::views::reverse(matrix.features)) {
    if (feature.column == FloatColumns::kNoColumn || matrix.columns[feature.column].copies == 1) continue;
    --matrix.columns[std::exchange(feature.column, FloatColumns::kNoColumn)].copies;
  }
}

std::vector<std::uint32_t> disinherited_columns(const FloatColumns& matrix, std::span<const double> row_weights) {
  const std::span columns = matrix.columns;
  Buffer<std::uint64_t> signatures(columns.size());
  Buffer<std::uint32_t> heirs(std::bit_ceil(2 * columns.size() + 1), FloatColumns::kNoColumn);
  std::vector<std::uint32_t> losers;
  for (std::uint32_t j = 0; j < columns.size(); ++j) {
    if (columns[j].count > kLongestFoldTwin || columns[j].factor == 0) continue;
    signatures[j] = fold_signature(columns[j], row_weights);
    if (signatures[j] == 0) continue;
    std::uint32_t& heir =
        slot_for(heirs, signatures[j], [&](auto other) { return signatures[other] == signatures[j]; });
    if (heir == FloatColumns::kNoColumn) {
      heir = j;
    } else {
      losers.push_back(columns[j].count < columns[heir].count ? std::exchange(heir, j) : j);
    }
  }
  return losers;
}

}  // namespace sparsefit
