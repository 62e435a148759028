#pragma once

#include "backend/backend.hpp"

// The sizes of the GPU's own arrays, which the planner needs without a GPU.
namespace sparsefit::gpu {

constexpr unsigned kBlock = 128;
constexpr std::size_t kMostGroupedSteps = 64;

/// Whether the products run on one dense copy, in place of the sparse rows and their transpose.
bool is_dense(const SparseView& matrix);
inline ValueType dense_type(const SparseView& matrix) { return std::max(matrix.type, ValueType::floats); }
/// The entries that are sorted at once to make the transpose.
std::size_t transposed_at_once(const SparseView& matrix);
/// Enough blocks for eight elements a thread, and no more than fill a large card.
unsigned reduction_blocks(std::size_t elements);

/// How entries are grouped by key; see BatchGrouping.
struct GroupingShape {
  GroupingShape(std::size_t key_count, std::size_t batch_rows, std::size_t most_entries, BackwardStrategy strategy);
  [[nodiscard]] std::uint64_t bytes() const;

  std::size_t keys, entries;
  std::uint32_t tile_rows, tiles;
  bool scans;
};

/// Adam groups the entries of several steps at once, since that does not depend on the weights.
struct AdamShape {
  AdamShape(const SparseView& matrix, std::size_t batch_size, BackwardStrategy strategy);

  std::size_t step_entries;  ///< of the fullest batch that any order could give
  std::size_t steps;
  GroupingShape grouping;
};

/// What the back end keeps: the matrix, if it is not there already, the rows' numbers and its scratch.
std::uint64_t backend_bytes(const TrainingRows& rows);
/// What it needs on top while it starts.
std::uint64_t starting_bytes(const TrainingRows& rows);
std::uint64_t adam_bytes(const TrainingRows& rows, std::size_t batch_size, BackwardStrategy strategy);

}  // namespace sparsefit::gpu
