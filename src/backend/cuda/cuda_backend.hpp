#pragma once

#include <string>

#include "backend/backend.hpp"

namespace sparsefit {

/// Constants that suit one card better than another. They change the order of additions, not the accuracy.
struct CudaTuning {
  unsigned entries_per_lane = 4;  ///< a row gets as many lanes, up to 32, as leaves each about this much work
  unsigned piece = 512;           ///< longer columns are cut into pieces of this many entries
};

bool cuda_is_built_in();

/// Why no GPU can take a job of this size; empty if one can. This is the first call to touch the driver. The ranks
/// on one machine take its cards in turn.
std::string why_no_cuda(std::uint64_t bytes_needed, std::size_t rank_on_node = 0);

/// Uploads the rows, unless they are there already. Throws InputError if a CUDA call fails.
std::unique_ptr<Backend> make_cuda_backend(const TrainingRows& rows, const CudaTuning& tuning = {});

}  // namespace sparsefit
