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
  const Entry* const entries = entries_.data();
  const auto put = [&](const Entry& entry) {
    id_at[size] = entry.number + std::uint64_t{1};
    value_at[size] = entry.value;
    size += entry.value != 0 ? 1 : 0;
  };
  std::vector<std::pair<std::uint64_t, double>> pairs;
  for (std::size_t row = 0; row < rows_; ++row) {
    const std::size_t first = size;
    for (const Block& block : blocks_) {
      if (!block.is_ragged) {
        put(entries[block.first + row]);
        continue;
      }
      for (std::size_t at = bounds_[block.first + row]; at < bounds_[block.first + row + 1]; ++at) put(entries[at]);
    }
    if (may_repeat) size = first + merge_repeats({id_at + first, size - first}, value_at + first, pairs);
    offsets.push_back(size);
  }
  ids.resize(size);
  values.resize(size);
}

}  // namespace sparsefit
