#pragma once

#include "base/message.hpp"
#include "io/rows/column_numbering.hpp"
#include "runtime/cluster.hpp"

namespace sparsefit {

// Collective calls that give every rank what one process would have found in all the rows.

/// Every rank's array of plain values, in rank order.
template <class T>
std::vector<Buffer<T>> gather_arrays(Cluster& cluster, std::span<const T> own) {
  std::vector<Buffer<T>> arrays;
  for (const std::string& part : cluster.gather(bytes_of(own)))
    part.copy(reinterpret_cast<char*>(arrays.emplace_back(part.size() / sizeof(T)).data()), part.size());
  return arrays;
}

void agree_on_columns(Cluster& cluster, ColumnNumbering& numbering);
/// Also renumbers `labels` if they are words.
void agree_on_labels(Cluster& cluster, LabelSet& set, std::span<double> labels);
void agree_on_range(Cluster& cluster, ValueRange& range);

}  // namespace sparsefit
