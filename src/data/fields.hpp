#pragma once

#include <span>
#include <vector>

#include "data/dataset.hpp"
#include "runtime/cluster.hpp"

namespace sparsefit {

/// Columns that never share a row, such as the levels of one category.
struct Field {
  std::vector<std::uint32_t> columns;
  std::uint64_t entries = 0;
};

// A table's terms name its fields. Those of other data are found by colouring its transposed matrix.

/// Whether the rows are short and about equally long, as one-hot fields make them. It reads no entry.
bool may_have_fields(const Design& matrix, const FeatureSet& features, Cluster& cluster = Cluster::alone());

/// The fields that reach half of the rows or more, the one with the fewest columns first. A column that is in nearly
/// every row is a field by itself.
std::vector<Field> find_fields(const Design& matrix, const FeatureSet& features, Cluster& cluster = Cluster::alone());

}  // namespace sparsefit
