// Takes the place of the .cu files in a build without CUDA.
#include "backend/cuda/cuda_backend.hpp"
#include "base/error.hpp"

namespace sparsefit {

bool cuda_is_built_in() { return false; }

std::string why_no_cuda(std::uint64_t /*bytes_needed*/, std::size_t /*rank_on_node*/) {
  return "CUDA is not built in (build with nvcc installed)";
}

std::unique_ptr<Backend> make_cuda_backend(const TrainingRows& /*rows*/, const CudaTuning& /*tuning*/) {
  throw InputError(why_no_cuda(0));
}

}  // namespace sparsefit
