#include "backend/cpu/adam/batch_pattern.hpp"

#include <algorithm>

#include "base/error.hpp"
#include "design/products/product_kernels.hpp"
#include "runtime/radix_sort.hpp"

namespace sparsefit::cpu {
namespace {

/// A table with a counter per feature is cheaper to sweep than a bitmap is to search.
bool is_sweepable(double features, double nonzeros) { return features < 0.5 * nonzeros; }

void prefetch_bytes(const char* start, std::size_t count) {
  for (std::size_t at = 0; at < count + 63; at += 64) __builtin_prefetch(start + at);
}

}  // namespace

void PatternFinder::copy_rows(std::span<const std::uint64_t> rows, SparseMatrix& batch) const {
  const std::uint64_t* offsets = matrix_.offsets;
  batch.offsets.resize(rows.size() + 1);
  std::uint64_t size = 0;
  for (std::size_t i = 0; i < rows.size(); ++i) batch.offsets[i + 1] = size += offsets[rows[i] + 1] - offsets[rows[i]];
  check_batch_entries(size);
  const auto copy = [&]<class T>(const void* whole, Buffer<T>& part) {
    const auto* source = static_cast<const T*>(whole);
    part.resize(size + 1);
    for (std::size_t i = 0, end = 1; i < rows.size(); i = end++) {
      while (end < rows.size() && rows[end] == rows[end - 1] + 1) ++end;
      if (const std::size_t ahead = end + 6; ahead < rows.size()) {
        prefetch_bytes(reinterpret_cast<const char*>(source + offsets[rows[ahead]]),
                       (batch.offsets[ahead + 1] - batch.offsets[ahead]) * sizeof(T));
      }
      std::copy_n(source + offsets[rows[i]], batch.offsets[end] - batch.offsets[i], &part[batch.offsets[i]]);
    }
    part.resize(size);
  };
  batch.type = matrix_.type;
  copy(matrix_.indices, batch.indices);
  if (matrix_.type == ValueType::floats) copy(matrix_.values, batch.floats);
  if (matrix_.type == ValueType::doubles) copy(matrix_.values, batch.doubles);
}

void PatternFinder::scan_table(BatchPattern& pattern) {
  table_.resize(matrix_.columns);
  std::ranges::fill(table_, 0);
  std::uint32_t* __restrict table = table_.data();
  for (const std::uint32_t column : pattern.matrix.indices) ++table[column];
  std::uint32_t* __restrict columns = pattern.columns.data();
  std::uint32_t* __restrict occurrences = pattern.occurrences.data();
  std::uint32_t count = 0;
  for (std::uint32_t column = 0; column < table_.size(); ++column) {
    columns[count] = column;  // kept only if touched; a branch would be unpredictable
    occurrences[count] = std::exchange(table[column], count);
    count += occurrences[count] != 0 ? 1 : 0;
  }
  pattern.columns.resize(count);
  for (std::uint32_t& index : pattern.matrix.indices) index = table[index];
}

void PatternFinder::scan_bitmap(BatchPattern& pattern) {
  if (bitmap_.flags.empty()) bitmap_ = FeatureBitmap(matrix_.columns);
  pattern.columns.resize(
      number_by_bitmap(bitmap_, pattern.matrix.indices, pattern.columns.data(), pattern.occurrences.data()));
}

void PatternFinder::sort(BatchPattern& pattern) {
  const std::span<std::uint32_t> indices = pattern.matrix.indices;
  keys_.resize(indices.size());
  for (std::size_t entry = 0; entry < indices.size(); ++entry)
    keys_[entry] = std::uint64_t{indices[entry]} << 32 | entry;
  radix_sort(keys_, spare_keys_, matrix_.columns - 1, [](std::uint64_t key) { return key >> 32; });

  std::uint32_t* columns = pattern.columns.data();
  std::uint32_t* ends = pattern.occurrences.data();
  std::uint32_t count = 0;
  std::uint32_t seen = 0;
  std::uint32_t previous = UINT32_MAX;
  for (const std::uint64_t key : keys_) {
    const auto column = static_cast<std::uint32_t>(key >> 32);
    count += column != std::exchange(previous, column) ? 1 : 0;
    columns[count - 1] = column;
    ends[count - 1] = ++seen;
    indices[static_cast<std::uint32_t>(key)] = count - 1;
  }
  for (std::size_t at = count; at > 1; --at) ends[at - 1] -= ends[at - 2];
  pattern.columns.resize(count);
}

BackwardStrategy PatternFinder::choose(std::size_t nonzeros) const {
  // From the kernel benchmarks. Scanning wins unless the bitmap is nearly empty or outgrows the caches, or hardly
  // any feature repeats and two passes sort them.
  const std::size_t features = matrix_.columns;
  const bool is_sparse = features > 50 * nonzeros;
  const bool sorts_quickly = distinct_share_ > 0.9 && radix_passes(nonzeros, features - 1) <= 2 && nonzeros >= 2048;
  const bool sorts = features > 4000 * nonzeros || (is_sparse && (features > 30'000'000 || sorts_quickly));
  return sorts ? BackwardStrategy::sort : BackwardStrategy::scan;
}

void PatternFinder::find(std::span<const std::uint64_t> rows, BackwardStrategy strategy, BatchPattern& pattern) {
  copy_rows(rows, pattern.matrix);
  const std::size_t nonzeros = pattern.matrix.indices.size();
  pattern.columns.resize(std::min(nonzeros, matrix_.columns) + 1);
  pattern.occurrences.resize(pattern.columns.size());
  if (strategy == BackwardStrategy::automatic) strategy = choose(nonzeros);
  if (strategy == BackwardStrategy::sort) {
    sort(pattern);
  } else if (is_sweepable(static_cast<double>(matrix_.columns), static_cast<double>(nonzeros))) {
    scan_table(pattern);
  } else {
    scan_bitmap(pattern);
  }
  pattern.matrix.columns = pattern.columns.size();
  pattern.occurrences.resize(pattern.columns.size());
  if (nonzeros > 0) distinct_share_ = static_cast<double>(pattern.columns.size()) / static_cast<double>(nonzeros);
}

void batch_backward(const BatchPattern& pattern, const double* row_values, std::size_t outputs, Buffer<double>& sums) {
  const SparseView matrix = pattern.matrix.view();
  sums.resize(matrix.columns * outputs);
  std::ranges::fill(sums, 0);
  scatter_rows(matrix, row_values, outputs, 0, matrix.rows, sums.data());
}

}  // namespace sparsefit::cpu
