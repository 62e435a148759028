#pragma once

#include "backend/adam/adam_engine.hpp"
#include "backend/cuda/device_array.cuh"

namespace sparsefit::gpu {

/// A batch's entries, in batch order, on the device.
struct BatchEntries {
  const std::uint32_t* columns;
  const std::uint32_t* positions;  ///< of each entry's row in the batch
  std::uint32_t size;
};

/// The size-adaptive half of a batch's backward dot: it lists the entries by feature, and within a feature in
/// batch order. This is integer work, so both strategies give the same list and the sums over it the same bits.
/// For several batches at once, each has its own range of keys in place of the features.
class BatchGrouping {
 public:
  explicit BatchGrouping(const GroupingShape& shape);

  void group(const BatchEntries& batch);
  [[nodiscard]] const std::uint32_t* columns() const { return grouped_columns_.data(); }
  [[nodiscard]] const std::uint32_t* entries() const { return grouped_entries_.data(); }

 private:
  /// Flags and counts each (feature, tile of rows) cell, and turns the counts into places with DeviceScan.
  void scan(const BatchEntries& batch);
  /// DeviceRadixSort, which is stable, on only the bits that a feature needs.
  void sort(const BatchEntries& batch, void* scratch, std::size_t& scratch_bytes);

  GroupingShape shape_;
  DeviceArray<std::uint32_t> grouped_columns_, grouped_entries_;
  DeviceArray<std::uint32_t> numbers_;  ///< for sorting 0, 1, 2, ...; for scanning, each entry's ticket in its cell
  DeviceArray<std::uint32_t> cells_, unordered_;
  DeviceArray<char> scratch_;
};

}  // namespace sparsefit::gpu
