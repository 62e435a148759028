#pragma once

#include <vector>

#include "backend/cuda/device_array.cuh"

namespace sparsefit::gpu {

/// A CSR matrix on the device. Only kernels may follow the pointers of `view`.
struct DeviceRows {
  DeviceRows() = default;
  explicit DeviceRows(const SparseView& host);

  DeviceArray<std::uint64_t> offsets;
  DeviceArray<std::uint32_t> indices;
  DeviceArray<char> values;
  SparseView view;
};

/// The training matrix as the products take it, which several fits may share.
struct DeviceMatrix {
  explicit DeviceMatrix(const SparseView& host);
  [[nodiscard]] bool is_dense() const { return rows.view.offsets == nullptr; }

  DeviceRows rows;                            ///< if dense, all cells row by row, without offsets or indices
  DeviceRows columns;                         ///< the transpose, unless dense
  std::vector<std::uint64_t> column_offsets;  ///< the host's copy of its offsets
};

}  // namespace sparsefit::gpu
