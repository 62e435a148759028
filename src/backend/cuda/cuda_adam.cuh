#pragma once

#include "backend/cuda/products.cuh"

namespace sparsefit::gpu {

/// `forward` is the product over all rows, without table, bias and output. The host knows every batch's size from its
/// own row offsets, so an epoch reads nothing back.
std::unique_ptr<AdamEngine> make_adam(const SparseView& host_matrix, const RowProduct& forward, const RowFacts& rows,
                                      const AdamSettings& settings);

}  // namespace sparsefit::gpu
