#include "backend/cuda/device_matrix.cuh"

#include <numeric>

#include "backend/cuda/batch_grouping.cuh"

namespace sparsefit::gpu {
namespace {

/// The first place in [0, size) whose value exceeds `bound`, or `size`.
template <class T>
__device__ std::size_t first_above(const T* values, std::size_t size, std::int64_t bound) {
  std::size_t low = 0;
  while (low < size) {
    const std::size_t middle = (low + size) / 2;
    if (static_cast<std::int64_t>(values[middle]) > bound) {
      size = middle;
    } else {
      low = middle + 1;
    }
  }
  return low;
}

__global__ void count_columns(const std::uint32_t* indices, std::size_t size, std::uint32_t* counts) {
  if (thread_index() < size) atomicAdd(counts + indices[thread_index()], 1);
}

/// Some consecutive entries of the matrix, listed by column.
struct Stretch {
  std::uint64_t first;
  std::size_t size;
  const std::uint32_t* columns;
  const std::uint32_t* entries;

  __device__ std::size_t rank_in_column(std::size_t place) const {
    return place - first_above(columns, place, std::int64_t{columns[place]} - 1);
  }
};

/// Each column's entries go after the `placed` ones of earlier stretches, so its rows ascend.
__global__ void place_entries(SparseView rows, Stretch stretch, const std::uint32_t* placed,
                              const std::uint64_t* starts, std::uint32_t* indices, char* values) {
  const std::size_t place = thread_index();
  if (place >= stretch.size) return;
  const std::uint32_t column = stretch.columns[place];
  const std::uint64_t from = stretch.first + stretch.entries[place];
  const std::uint64_t to = starts[column] + placed[column] + stretch.rank_in_column(place);
  indices[to] = static_cast<std::uint32_t>(first_above(rows.offsets, rows.rows, static_cast<std::int64_t>(from)) - 1);
  if (rows.type == ValueType::floats)
    reinterpret_cast<float*>(values)[to] = static_cast<const float*>(rows.values)[from];
  if (rows.type == ValueType::doubles)
    reinterpret_cast<double*>(values)[to] = static_cast<const double*>(rows.values)[from];
}

__global__ void count_placed(Stretch stretch, std::uint32_t* placed) {
  const std::size_t place = thread_index();
  if (place >= stretch.size || (place + 1 < stretch.size && stretch.columns[place + 1] == stretch.columns[place]))
    return;
  placed[stretch.columns[place]] += static_cast<std::uint32_t>(stretch.rank_in_column(place) + 1);
}

/// A stable sort by column, of a part of the entries at a time, which bounds the scratch.
DeviceRows transpose(const DeviceRows& rows, std::size_t at_once, std::vector<std::uint64_t>& offsets) {
  const SparseView& view = rows.view;
  const std::size_t entries = rows.indices.size();
  DeviceArray<std::uint32_t> counts(std::max<std::size_t>(view.columns, 1));
  counts.clear();
  launch(count_columns, entries, view.indices, entries, counts.data());
  std::vector<std::uint32_t> lengths(view.columns);
  to_host<std::uint32_t>(counts.data(), lengths);
  offsets.assign(view.columns + 1, 0);
  std::inclusive_scan(lengths.begin(), lengths.end(), offsets.begin() + 1, std::plus<>(), std::uint64_t{0});
  if (offsets.back() != entries) throw InputError("CUDA miscounted the columns.");

  DeviceRows columns;
  columns.offsets = DeviceArray<std::uint64_t>(offsets);
  columns.indices = DeviceArray<std::uint32_t>(entries);
  columns.values = DeviceArray<char>(rows.values.size());
  columns.view = {view.columns,          view.rows, columns.offsets.data(), columns.indices.data(),
                  columns.values.data(), view.type};
  counts.clear();
  BatchGrouping grouping({view.columns, 1, at_once, BackwardStrategy::sort});
  for (std::uint64_t first = 0; first < entries; first += at_once) {
    const Stretch stretch{first, std::min(at_once, entries - first), grouping.columns(), grouping.entries()};
    grouping.group({view.indices + first, nullptr, static_cast<std::uint32_t>(stretch.size)});
    launch(place_entries, stretch.size, view, stretch, counts.data(), columns.offsets.data(), columns.indices.data(),
           columns.values.data());
    launch(count_placed, stretch.size, stretch, counts.data());
  }
  return columns;
}

template <class T>
DeviceRows upload_cells(const SparseView& host) {
  constexpr std::size_t kCellsPerCopy = std::size_t{1} << 22;
  DeviceRows dense;
  dense.values = DeviceArray<char>(host.rows * host.columns * sizeof(T));
  dense.view = {host.rows, host.columns, nullptr, nullptr, dense.values.data(), dense_type(host)};
  const std::size_t height = divide_up(kCellsPerCopy, host.columns);
  std::vector<T> cells;
  for (std::size_t first = 0; first < host.rows; first += height) {
    cells.assign(std::min(height, host.rows - first) * host.columns, 0);
    for (std::size_t row = first, at = 0; at < cells.size(); ++row, at += host.columns)
      host.for_each_in_row(row,
                           [&](std::uint32_t column, double value) { cells[at + column] = static_cast<T>(value); });
    to_device<T>(cells, reinterpret_cast<T*>(dense.values.data()) + first * host.columns);
  }
  return dense;
}

}  // namespace

DeviceRows::DeviceRows(const SparseView& host)
    : offsets(std::span(host.offsets, host.rows + 1)),
      indices(std::span(host.indices, host.nonzeros())),
      values(std::span(static_cast<const char*>(host.values), host.nonzeros() * bytes_per_value(host.type))),
      view{host.rows, host.columns, offsets.data(), indices.data(), values.data(), host.type} {}

DeviceMatrix::DeviceMatrix(const SparseView& host) {
  if (gpu::is_dense(host)) {
    rows = dense_type(host) == ValueType::floats ? upload_cells<float>(host) : upload_cells<double>(host);
  } else {
    rows = DeviceRows(host);
    columns = transpose(rows, transposed_at_once(host), column_offsets);
  }
}

}  // namespace sparsefit::gpu
