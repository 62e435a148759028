#include "backend/cuda/batch_grouping.cuh"

#include <algorithm>
#include <bit>
#include <cub/device/device_radix_sort.cuh>
#include <cub/device/device_scan.cuh>

namespace sparsefit::gpu {
namespace {

struct Cells {
  std::uint32_t* table;
  std::uint32_t tiles;
  std::uint32_t tile_rows;

  __device__ std::uint32_t* of(const BatchEntries& batch, std::size_t entry) const {
    return table + std::size_t{batch.columns[entry]} * tiles + batch.positions[entry] / tile_rows;
  }
};

__global__ void count_up(std::uint32_t* numbers, std::size_t size) {
  if (thread_index() < size) numbers[thread_index()] = static_cast<std::uint32_t>(thread_index());
}

__global__ void count_cells(BatchEntries batch, Cells cells, std::uint32_t* tickets) {
  const std::size_t entry = thread_index();
  if (entry < batch.size) tickets[entry] = atomicAdd(cells.of(batch, entry), 1);
}

__global__ void place_in_cells(BatchEntries batch, Cells starts, const std::uint32_t* tickets,
                               std::uint32_t* unordered) {
  const std::size_t entry = thread_index();
  if (entry < batch.size) unordered[*starts.of(batch, entry) + tickets[entry]] = static_cast<std::uint32_t>(entry);
}

/// Tickets come in no fixed order, so each entry moves to its rank within the cell.
__global__ void order_cells(BatchEntries batch, Cells starts, const std::uint32_t* unordered, std::uint32_t* columns,
                            std::uint32_t* entries) {
  const std::size_t entry = thread_index();
  if (entry >= batch.size) return;
  const std::uint32_t* cell = starts.of(batch, entry);
  const std::uint32_t end = cell[1];
  std::uint32_t place = cell[0];
  for (std::uint32_t at = cell[0]; at < end; ++at) place += unordered[at] < entry ? 1 : 0;
  columns[place] = batch.columns[entry];
  entries[place] = static_cast<std::uint32_t>(entry);
}

}  // namespace

BatchGrouping::BatchGrouping(const GroupingShape& shape)
    : shape_(shape), grouped_columns_(shape.entries), grouped_entries_(shape.entries), numbers_(shape.entries) {
  std::size_t scratch_bytes = 0;
  if (shape.scans) {
    cells_ = DeviceArray<std::uint32_t>(shape.keys * shape.tiles + 1);
    unordered_ = DeviceArray<std::uint32_t>(shape.entries);
    check(cub::DeviceScan::ExclusiveSum(nullptr, scratch_bytes, cells_.data(), cells_.size()), "size a scan");
  } else {
    launch(count_up, shape.entries, numbers_.data(), shape.entries);
    sort({nullptr, nullptr, static_cast<std::uint32_t>(shape.entries)}, nullptr, scratch_bytes);
  }
  scratch_ = DeviceArray<char>(scratch_bytes + 1);
}

void BatchGrouping::scan(const BatchEntries& batch) {
  const Cells cells{cells_.data(), shape_.tiles, shape_.tile_rows};
  std::size_t bytes = scratch_.size();
  cells_.clear();
  launch(count_cells, batch.size, batch, cells, numbers_.data());
  check(cub::DeviceScan::ExclusiveSum(scratch_.data(), bytes, cells_.data(), cells_.size()), "scan a batch");
  launch(place_in_cells, batch.size, batch, cells, numbers_.data(), unordered_.data());
  launch(order_cells, batch.size, batch, cells, unordered_.data(), grouped_columns_.data(), grouped_entries_.data());
}

void BatchGrouping::sort(const BatchEntries& batch, void* scratch, std::size_t& scratch_bytes) {
  const auto bits = static_cast<int>(std::bit_width(std::max<std::size_t>(shape_.keys - 1, 1)));
  check(cub::DeviceRadixSort::SortPairs(scratch, scratch_bytes, batch.columns, grouped_columns_.data(), numbers_.data(),
                                        grouped_entries_.data(), batch.size, 0, bits),
        "sort a batch");
}

void BatchGrouping::group(const BatchEntries& batch) {
  if (batch.size == 0) return;
  std::size_t bytes = scratch_.size();
  shape_.scans ? scan(batch) : sort(batch, scratch_.data(), bytes);
}

}  // namespace sparsefit::gpu
