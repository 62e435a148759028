#include "terms/feature_writer.hpp"

#include <algorithm>

namespace sparsefit {
namespace {

/// Returns how many are left.
std::size_t merge_repeats(std::span<std::uint64_t> ids, double* values,
                          std::vector<std::pair<std::uint64_t, double>>& pairs) {
  pairs.clear();
  for (std::size_t at = 0; at < ids.size(); ++at) pairs.emplace_back(ids[at], values[at]);
  std::ranges::sort(pairs);
  std::size_t kept = 0;
  double sum = 0;
  for (std::size_t at = 0; at < pairs.size(); ++at) {
    sum += pairs[at].second;
    if (at + 1 < pairs.size() && pairs[at + 1].first == pairs[at].first) continue;
    ids[kept] = pairs[at].first;
    values[kept] = std::exchange(sum, 0);
    kept += values[kept] != 0 ? 1 : 0;
  }
  return kept;
}

}  // namespace

void FeatureWriter::start(std::size_t rows) {
  rows_ = rows;
  blocks_.clear();
  entries_.clear();
  bounds_.clear();
}

std::span<FeatureWriter::Entry> FeatureWriter::add_band() {
  blocks_.push_back({entries_.size(), false});
  return {entries_.extend(rows_), rows_};
}

void FeatureWriter::add_ragged_block() {
  blocks_.push_back({bounds_.size(), true});
  end_row();
}

void FeatureWriter::write(bool may_repeat, Buffer<std::uint64_t>& offsets, Buffer<std::uint64_t>& ids,
                          Buffer<double>& values) const {
  std::size_t size = ids.size();
  ids.resize(size + entries_.size());
  values.resize(ids.size());
  std::uint64_t* const id_at = ids.data();
  double* const value_at = values.data();
  std::uint64_t* const ends = offsets.extend(rows_);
  const Entry* const entries = entries_.data();
  const std::size_t* const bounds = bounds_.data();
  const std::span<const Block> blocks = blocks_;
  std::vector<std::pair<std::uint64_t, double>> pairs;
  for (std::size_t row = 0, rows = rows_; row < rows; ++row) {
    const std::size_t first = size;
    for (const Block block : blocks) {
      const std::size_t place = block.first + row;
      const std::size_t end = block.is_ragged ? bounds[place + 1] : place + 1;
      for (std::size_t at = block.is_ragged ? bounds[place] : place; at < end; ++at) {
        const Entry entry = entries[at];
        if (entry.value == 0) continue;
        id_at[size] = entry.number + std::uint64_t{1};
        value_at[size++] = entry.value;
      }
    }
    if (may_repeat) size = first + merge_repeats({id_at + first, size - first}, value_at + first, pairs);
    ends[row] = size;
  }
  ids.resize(size);
  values.resize(size);
}

}  // namespace sparsefit
