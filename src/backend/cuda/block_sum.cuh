#pragma once

#include <cub/block/block_reduce.cuh>

#include "backend/cuda/device_array.cuh"
#include "base/compensated.hpp"

namespace sparsefit::gpu {

/// Adds compensated sums, or keeps the larger.
struct Join {
  bool keeps_larger = false;
  __device__ CompensatedSum operator()(CompensatedSum a, const CompensatedSum& b) const {
    if (keeps_larger) return {larger(a.high, b.high), 0};
    a.add(b);
    return a;
  }
};

/// The whole block calls it; thread 0 gets the result. The order of additions is fixed.
__device__ inline CompensatedSum block_sum(const CompensatedSum& own, Join join = {}) {
  using Reduce = cub::BlockReduce<CompensatedSum, kBlock>;
  __shared__ typename Reduce::TempStorage storage;
  const CompensatedSum total = Reduce(storage).Reduce(own, join);
  __syncthreads();  // the next call reuses the storage
  return total;
}

}  // namespace sparsefit::gpu
