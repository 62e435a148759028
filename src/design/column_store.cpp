#include "design/column_store.hpp"

#include <cmath>

#include "base/error.hpp"
#include "design/row_parts.hpp"
#include "runtime/parallel.hpp"

namespace sparsefit {

ColumnStore::ColumnStore(const Blocks& matrix, std::span<const double> row_weights, const double* scale)
    : matrix_(matrix), row_weights_(row_weights), scale_(scale), slots_(matrix.columns, kAbsent) {
  if (matrix.rows > UINT32_MAX) throw InputError("cd takes at most 4 billion rows. Use ‹solver› lbfgs.");
}

void ColumnStore::collect(std::size_t begin, std::size_t end, std::span<const std::uint8_t> wanted,
                          Buffer<Found>& found) const {
  found.clear();
  std::vector<std::pair<std::uint32_t, double>> hits(columns_.size() + 1);
  for (std::size_t row = begin; row < end; ++row) {
    if (row_weights_[row] == 0) continue;
    auto* hit = hits.data();
    matrix_.for_each_scattered(row, [&](std::uint32_t column, double value) {
      *hit = {column, value};  // kept only if wanted; a branch would be unpredictable
      hit += wanted[column];
    });
    Found* out = found.extend(static_cast<std::size_t>(hit - hits.data()));
    for (const auto& [column, value] : std::span(hits.data(), hit))
      *out++ = {slots_[column], static_cast<std::uint32_t>(row), static_cast<float>(value * scale_[column])};
  }
}

void ColumnStore::load_dense(std::span<std::uint8_t> wanted) {
  constexpr std::size_t kRowsPerTile = 64;  // their cells stay in the first cache while columns are read across them
  const DenseBlock& dense = matrix_.dense;
  std::vector<std::size_t> places;
  for (std::size_t place = 0; place < dense.width; ++place) {
    if (dense.column_at(place) != kNoColumn && std::exchange(wanted[dense.column_at(place)], 0) != 0)
      places.push_back(place);
  }
  if (places.empty()) return;
  for (std::uint32_t row = 0, end = weighted_rows_.empty() ? matrix_.rows : 0; row < end; ++row) {
    if (row_weights_[row] > 0) weighted_rows_.push_back(row);
  }
  const std::size_t size = weighted_rows_.size();
  float* values = values_.emplace_back(places.size() * size).data();
  parallel_pieces(size, kRowsPerTile, places.size() * size, [&](std::size_t begin, std::size_t end) {
    dense.with_row(0, [&](const auto* cells) {
      for (std::size_t at = 0; at < places.size(); ++at) {
        const auto* own = cells + places[at] * dense.column_step;
        const double shift = dense.shift_at(places[at]);
        const double scale = scale_[dense.column_at(places[at])];
        for (std::size_t i = begin; i < end; ++i)
          values[at * size + i] = static_cast<float>((own[weighted_rows_[i] * dense.row_step] - shift) * scale);
      }
    });
  });
  for (std::size_t at = 0; at < places.size(); ++at)
    columns_[slots_[dense.column_at(places[at])]] = {weighted_rows_.data(), values + at * size, size};
}

void ColumnStore::load_scattered(std::span<const std::uint8_t> wanted, std::size_t first_slot) {
  const std::size_t added = columns_.size() - first_slot;
  const std::size_t parts = std::min<std::size_t>(thread_count(), 1 + matrix_.nonzeros() / kSmallestParallelWork);
  const auto cuts = cut_rows(matrix_, parts);
  found_.resize(parts);
  std::vector<std::uint64_t> places(parts * added);  // first counts, then each part's next place per column
  parallel_tasks(parts, matrix_.nonzeros(), [&](std::size_t part) {
    collect(cuts[part], cuts[part + 1], wanted, found_[part]);
    for (const Found& entry : found_[part]) ++places[part * added + entry.slot - first_slot];
  });
  std::size_t total = 0;
  for (const auto& part : found_) total += part.size();
  std::uint32_t* rows = rows_.emplace_back(total).data();
  float* values = values_.emplace_back(total).data();
  std::size_t filled = 0;
  for (std::size_t at = 0; at < added; ++at) {
    const std::size_t start = filled;
    for (std::size_t part = 0; part < parts; ++part) filled += std::exchange(places[part * added + at], filled);
    if (filled > start) columns_[first_slot + at] = {rows + start, values + start, filled - start};
  }
  parallel_tasks(parts, total, [&](std::size_t part) {
    for (const Found& entry : found_[part]) {
      const std::uint64_t place = places[part * added + entry.slot - first_slot]++;
      rows[place] = entry.row;
      values[place] = entry.value;
    }
  });
}

bool ColumnStore::load(std::span<const std::uint32_t> columns) {
  const std::size_t first_slot = columns_.size();
  auto wanted = Buffer<std::uint8_t>::zeros(matrix_.columns);
  for (const std::uint32_t column : columns) {
    if (has(column)) continue;
    wanted[column] = 1;
    slots_[column] = static_cast<std::uint32_t>(columns_.size());
    columns_.emplace_back();
  }
  const std::size_t added = columns_.size() - first_slot;
  if (added == 0) return false;

  load_dense(wanted);
  if (!matrix_.is_dense() && std::ranges::count(wanted, 1) > 0) load_scattered(wanted, first_slot);
  return true;
}

}  // namespace sparsefit
