#pragma once

#include <span>
#include <vector>

#include "data/dataset.hpp"
#include "data/id_table.hpp"

namespace sparsefit {

/// Owns the arrays of a FeatureSet.
struct ColumnNumbering {
  Buffer<std::uint64_t> ids, counts;
  Buffer<std::uint32_t> columns_by_id;
  std::vector<Buffer<std::uint32_t>> columns;  ///< per table, the final column of each of its numbers
};

/// Merges and empties the threads' tables. The result does not depend on which thread saw what.
ColumnNumbering number_columns(std::span<IdTable> tables);
/// The same for ids that count from 0, where each thread has counted them in an array, and an id is its own number.
ColumnNumbering number_counted_columns(std::span<const Buffer<std::uint32_t>> counts);
/// The same for tables' entries that are sorted by id.
ColumnNumbering number_sorted_columns(std::vector<Buffer<IdTable::Entry>> sorted);

}  // namespace sparsefit
