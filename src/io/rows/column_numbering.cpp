#include "io/rows/column_numbering.hpp"

#include <algorithm>

#include "base/error.hpp"
#include "runtime/parallel.hpp"
#include "runtime/radix_sort.hpp"

namespace sparsefit {
namespace {

using Entries = Buffer<IdTable::Entry>;

struct Distinct {
  Buffer<std::uint64_t> ids;
  Buffer<std::uint64_t> counts;
};

/// Merges sorted tables. `ranks` receives each table number's position among the distinct ids.
Distinct merge(const std::vector<Entries>& tables, std::vector<Buffer<std::uint32_t>>& ranks) {
  Distinct distinct;
  std::vector<std::size_t> next(tables.size());
  std::vector<std::size_t> open;
  for (std::size_t table = 0; table < tables.size(); ++table) {
    if (tables[table].empty()) continue;
    ranks[table] =
        Buffer<std::uint32_t>::zeros(std::ranges::max(tables[table], {}, &IdTable::Entry::number).number + 1);
    open.push_back(table);
  }
  while (!open.empty()) {
    std::uint64_t id = UINT64_MAX;
    for (const std::size_t table : open) id = std::min(id, tables[table][next[table]].id);
    std::uint64_t count = 0;
    bool any_finished = false;
    for (const std::size_t table : open) {
      const IdTable::Entry& entry = tables[table][next[table]];
      if (entry.id != id) continue;
      count += entry.count;
      ranks[table][entry.number] = static_cast<std::uint32_t>(distinct.ids.size());
      any_finished = ++next[table] == tables[table].size() || any_finished;
    }
    if (any_finished) std::erase_if(open, [&](std::size_t table) { return next[table] == tables[table].size(); });
    distinct.ids.push_back(id);
    distinct.counts.push_back(std::min<std::uint64_t>(count, UINT32_MAX));  // saturates as one table would
  }
  if (distinct.ids.size() > kMostFeatures) throw InputError(kTooManyFeatures);
  return distinct;
}

void order_by_frequency(const Distinct& distinct, ColumnNumbering& features) {
  const std::size_t size = distinct.ids.size();
  const std::uint64_t top = size == 0 ? 0 : std::ranges::max(distinct.counts);
  Buffer<std::uint64_t> order(size);
  Buffer<std::uint64_t> scratch;
  for (std::size_t rank = 0; rank < size; ++rank) order[rank] = (top - distinct.counts[rank]) << 32 | rank;
  radix_sort(order, scratch, top, [](std::uint64_t item) { return item >> 32; });

  features.ids.resize(size);
  features.counts.resize(size);
  features.columns_by_id.resize(size);
  parallel_elements(size, [&](std::size_t column) {
    const auto rank = static_cast<std::uint32_t>(order[column]);
    features.ids[column] = distinct.ids[rank];
    features.counts[column] = top - (order[column] >> 32);
    features.columns_by_id[rank] = static_cast<std::uint32_t>(column);
  });
}

}  // namespace

ColumnNumbering number_sorted_columns(std::vector<Entries> sorted) {
  ColumnNumbering numbering;
  numbering.columns.resize(sorted.size());
  const Distinct distinct = merge(sorted, numbering.columns);
  sorted.clear();
  order_by_frequency(distinct, numbering);
  parallel_tasks(numbering.columns.size(), numbering.ids.size(), [&](std::size_t table) {
    for (std::uint32_t& entry : numbering.columns[table]) entry = numbering.columns_by_id[entry];
  });
  return numbering;
}

ColumnNumbering number_counted_columns(std::span<const std::uint32_t> counts) {
  Distinct distinct;
  for (std::size_t id = 0; id < counts.size(); ++id) {
    if (counts[id] == 0) continue;
    distinct.ids.push_back(id);
    distinct.counts.push_back(counts[id]);
  }
  ColumnNumbering numbering;
  order_by_frequency(distinct, numbering);
  Buffer<std::uint32_t>& columns = numbering.columns.emplace_back(counts.size());
  for (std::size_t rank = 0; rank < distinct.ids.size(); ++rank)
    columns[distinct.ids[rank]] = numbering.columns_by_id[rank];
  return numbering;
}

}  // namespace sparsefit
