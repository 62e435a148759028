#pragma once

#include <functional>
#include <memory>
#include <vector>

#include "design/blocks.hpp"

namespace sparsefit {

// Copies of a matrix in other layouts. None depends on the thread count.

/// Which columns leave the sparse block.
struct Arrangement {
  std::vector<std::uint32_t> dense;
  ValueType dense_type = ValueType::doubles;
  std::vector<std::span<const std::uint32_t>> bands = {};  ///< the columns of each
  bool leaves_rest = true;                                 ///< some other column has entries
  std::vector<std::uint32_t> emptied = {};                 ///< the columns whose entries are dropped
};

struct OwnedBlocks {
  Blocks blocks;
  std::shared_ptr<const void> storage;
};

/// Calls `finished(begin, end)`, from any thread, on rows that it will not read again.
OwnedBlocks arrange(const Blocks& matrix, const Arrangement& arrangement,
                    const std::function<void(std::size_t, std::size_t)>& finished = {});

/// With a key per column, each row ascends by that.
SparseMatrix compress_rows(const Blocks& matrix, std::span<const std::uint64_t> keys = {});

/// The columns as rows, each in ascending row order. Needs fewer than 2³² rows.
SparseMatrix transpose(const Blocks& matrix);

}  // namespace sparsefit
