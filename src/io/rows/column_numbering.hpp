#pragma once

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

/// Merges tables whose entries are sorted by id.
ColumnNumbering number_sorted_columns(std::vector<Buffer<IdTable::Entry>> sorted);
/// The same for one array of counts, in which an id is its own number. Ids with the count 0 get no column.
ColumnNumbering number_counted_columns(std::span<const std::uint32_t> counts);

}  // namespace sparsefit
