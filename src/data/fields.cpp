#include "data/fields.hpp"

#include <bit>

namespace sparsefit {
namespace {

/// One per bit of a word.
constexpr std::size_t kMostColours = 64;

bool is_nearly_full(std::uint64_t entries, std::size_t rows) { return 100 * entries > 99 * std::uint64_t{rows}; }

/// Gives each column in turn the first colour that none of its rows has yet. Gives up at colour `most`.
std::vector<Field> colour_greedily(const SparseView& columns, std::span<const std::uint32_t> order, std::size_t most) {
  std::vector<Field> colours;
  auto taken = Buffer<std::uint64_t>::zeros(columns.columns);
  for (const std::uint32_t column : order) {
    const std::span rows(columns.indices + columns.offsets[column], columns.indices + columns.offsets[column + 1]);
    if (is_nearly_full(rows.size(), columns.columns)) continue;
    std::uint64_t met = 0;
    for (const std::uint32_t row : rows) met |= taken[row];
    const auto colour = static_cast<std::size_t>(std::countr_one(met));
    if (colour >= most && most < kMostColours) return {};
    if (colour == kMostColours) continue;
    if (colour == colours.size()) colours.emplace_back();
    colours[colour].columns.push_back(column);
    colours[colour].entries += rows.size();
    for (const std::uint32_t row : rows) taken[row] |= std::uint64_t{1} << colour;
  }
  return colours;
}

}  // namespace

bool may_have_fields(const SparseView& matrix, const FeatureSet& features) {
  std::uint64_t longest = 0;
  for (std::size_t row = 0; row < matrix.rows; ++row)
    longest = std::max(longest, matrix.offsets[row + 1] - matrix.offsets[row]);
  if (matrix.rows > UINT32_MAX || 3 * longest * matrix.rows > 4 * matrix.nonzeros()) return false;
  const auto full = static_cast<std::uint64_t>(
      std::ranges::count_if(features.counts, [&](std::uint64_t count) { return is_nearly_full(count, matrix.rows); }));
  return longest > full && longest <= full + kMostColours;
}

std::vector<Field> find_fields(const SparseView& columns, const FeatureSet& features) {
  const auto entries = [&](std::uint32_t column) { return columns.offsets[column + 1] - columns.offsets[column]; };
  const std::size_t rows = columns.columns;
  std::vector<Field> fields;
  std::uint64_t other_entries = columns.nonzeros();
  for (std::uint32_t column = 0; column < columns.rows; ++column) {
    if (!is_nearly_full(entries(column), rows)) continue;
    fields.push_back({{column}, entries(column)});
    other_entries -= entries(column);
  }
  // Encoders number the levels field by field, and then that order needs about one colour per entry of a row. Hashed
  // ids need more; there the common levels go first, since they meet every other field.
  const std::size_t enough = std::min<std::size_t>(other_entries / rows * 9 / 8 + 1, kMostColours - 1);
  std::vector<Field> colours = colour_greedily(columns, features.columns_by_id, enough);
  if (colours.empty()) {
    std::vector<std::uint32_t> order(features.columns_by_id.begin(), features.columns_by_id.end());
    std::ranges::stable_sort(order, std::greater<>(), entries);
    colours = colour_greedily(columns, order, kMostColours);
  }
  for (Field& colour : colours) {
    if (2 * colour.entries >= rows) fields.push_back(std::move(colour));
  }
  std::ranges::stable_sort(fields, {}, [](const Field& field) { return field.columns.size(); });
  return fields;
}

}  // namespace sparsefit
