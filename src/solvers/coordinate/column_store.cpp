#include "solvers/coordinate/column_store.hpp"

#include <cmath>

#include "base/error.hpp"
#include "design/sparse/row_parts.hpp"
#include "runtime/parallel.hpp"

namespace sparsefit {
namespace {

/// Stands in for the largest value of an empty column, which is a divisor.
constexpr float kLeastLargest = 1e-30F;

}  // namespace

ColumnStore::ColumnStore(const SparseView& matrix, std::span<const double> row_weights, const double* scale)
    : matrix_(matrix), row_weights_(row_weights), scale_(scale), slots_(matrix.columns, kAbsent) {
  if (matrix.rows > UINT32_MAX) throw InputError("cd takes at most 4 billion rows. Use --solver lbfgs.");
}

void ColumnStore::collect(std::size_t begin, std::size_t end, std::span<const std::uint8_t> wanted,
                          Buffer<Found>& found) const {
  found.clear();
  std::vector<std::uint64_t> hits;
  matrix_.with_values([&](auto values) {
    const std::uint32_t* indices = matrix_.indices;
    for (std::size_t row = begin; row < end; ++row) {
      if (row_weights_[row] == 0) continue;
      const auto first = matrix_.offsets[row];
      const auto last = matrix_.offsets[row + 1];
      if (hits.size() <= last - first) hits.resize(last - first + 1);
      std::uint64_t* hit = hits.data();
      for (auto entry = first; entry < last; ++entry) {
        *hit = entry;  // kept only if wanted; a branch would be unpredictable
        hit += wanted[indices[entry]];
      }
      Found* out = found.extend(static_cast<std::size_t>(hit - hits.data()));
      for (const std::uint64_t entry : std::span(hits.data(), hit)) {
        *out++ = {slots_[indices[entry]], static_cast<std::uint32_t>(row),
                  static_cast<float>(values[entry] * scale_[indices[entry]])};
      }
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
    columns_[first_slot + at] = {rows + start, values + start, filled - start};
  }
  parallel_tasks(parts, total, [&](std::size_t part) {
    for (const Found& entry : found_[part]) {
      const std::uint64_t place = places[part * added + entry.slot - first_slot]++;
      rows[place] = entry.row;
      values[place] = entry.value;
    }
  });
  largest_.resize(columns_.size(), kLeastLargest);
  parallel_pieces(added, 64, total, [&](std::size_t begin, std::size_t end) {
    for (std::size_t slot = first_slot + begin; slot < first_slot + end; ++slot) {
      for (const float value : std::span(columns_[slot].values, columns_[slot].size))
        largest_[slot] = std::max(largest_[slot], std::fabs(value));
    }
  });
  return true;
}

}  // namespace sparsefit
