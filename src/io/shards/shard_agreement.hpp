#pragma once

#include "io/rows/column_numbering.hpp"
#include "runtime/cluster.hpp"

namespace sparsefit {

// Collective calls that give every rank what one process would have found in all the rows.

void agree_on_columns(Cluster& cluster, ColumnNumbering& numbering);
/// Also renumbers `labels` if they are words.
void agree_on_labels(Cluster& cluster, LabelSet& set, std::span<double> labels);
void agree_on_range(Cluster& cluster, ValueRange& range);

}  // namespace sparsefit
