#pragma once

#include <span>
#include <vector>

#include "core/dataset.hpp"
#include "io/id_table.hpp"

namespace sparsefit {

struct ColumnNumbering {
  FeatureSet features;
  std::vector<Buffer<std::uint32_t>> columns;  ///< per table, the final column of each of its numbers
};

/// Merges and empties the threads' tables. The result does not depend on which thread saw what.
ColumnNumbering number_columns(std::span<IdTable> tables);

}  // namespace sparsefit
