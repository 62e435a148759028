#include "backend/cuda/batch_grouping.cuh"

#include <algorithm>
#include <bit>
#include <cub/device/device_radix_sort.cuh>
#include <cub/device/device_scan.cuh>
#include <numeric>
#include <vector>

namespace sparsefit::gpu {
namespace {

/// The table of cells may be this many times larger than the batch.
constexpr std::size_t kCellsPerEntry = 4;
/// Ordering a cell costs the square of its size, which a tile's rows bound.
constexpr std::size_t kLargestGoodTile = 256;

struct Cells {
  std::uint32_t* table;
  std::uint32_t tiles;
  std::uint32_t tile_rows;

  __device__ std::uint32_t* of(const BatchEntries& batch, std::size_t entry) const {
    return table + std::size_t{batch.columns[entry]} * tiles + batch.positions[entry] / tile_rows;
  }
};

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

BatchGrouping::BatchGrouping(std::size_t features, std::size_t batch_rows, std::size_t most_entries,
                             BackwardStrategy strategy)
    : features_(std::max<std::size_t>(features, 1)),
      grouped_columns_(most_entries),
      grouped_entries_(most_entries),
      numbers_(most_entries) {
  const std::size_t affordable_tiles = kCellsPerEntry * most_entries / features_;
  tile_rows_ =
      static_cast<std::uint32_t>(divide_up(batch_rows, std::clamp<std::size_t>(affordable_tiles, 1, batch_rows)));
  tiles_ = static_cast<std::uint32_t>(divide_up<std::size_t>(batch_rows, tile_rows_));
  const bool features_are_few = affordable_tiles > 0 && tile_rows_ <= kLargestGoodTile;
  scans_ = strategy == BackwardStrategy::automatic ? features_are_few : strategy == BackwardStrategy::scan;

  std::size_t scratch_bytes = 0;
  if (scans_) {
    cells_ = DeviceArray<std::uint32_t>(features_ * tiles_ + 1);
    unordered_ = DeviceArray<std::uint32_t>(most_entries);
    check(cub::DeviceScan::ExclusiveSum(nullptr, scratch_bytes, cells_.data(), cells_.size()), "size a scan");
  } else {
    std::vector<std::uint32_t> numbers(most_entries);
    std::iota(numbers.begin(), numbers.end(), 0);
    to_device<std::uint32_t>(numbers, numbers_.data());
    sort({nullptr, nullptr, static_cast<std::uint32_t>(most_entries)}, nullptr, scratch_bytes);
  }
  scratch_ = DeviceArray<char>(scratch_bytes + 1);
}

void BatchGrouping::scan(const BatchEntries& batch) {
  const Cells cells{cells_.data(), tiles_, tile_rows_};
  std::size_t bytes = scratch_.size();
  check(cudaMemsetAsync(cells_.data(), 0, cells_.size() * sizeof(std::uint32_t)), "clear the flags");
  launch(count_cells, batch.size, batch, cells, numbers_.data());
  check(cub::DeviceScan::ExclusiveSum(scratch_.data(), bytes, cells_.data(), cells_.size()), "scan a batch");
  launch(place_in_cells, batch.size, batch, cells, numbers_.data(), unordered_.data());
  launch(order_cells, batch.size, batch, cells, unordered_.data(), grouped_columns_.data(), grouped_entries_.data());
}

void BatchGrouping::sort(const BatchEntries& batch, void* scratch, std::size_t& scratch_bytes) {
  const auto bits = static_cast<int>(std::bit_width(std::max<std::size_t>(features_ - 1, 1)));
  check(cub::DeviceRadixSort::SortPairs(scratch, scratch_bytes, batch.columns, grouped_columns_.data(), numbers_.data(),
                                        grouped_entries_.data(), batch.size, 0, bits),
        "sort a batch");
}

void BatchGrouping::group(const BatchEntries& batch) {
  if (batch.size == 0) return;
  std::size_t bytes = scratch_.size();
  scans_ ? scan(batch) : sort(batch, scratch_.data(), bytes);
}

}  // namespace sparsefit::gpu
