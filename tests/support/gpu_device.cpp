#include <cstdio>

#include "backend/cuda/cuda_backend.hpp"
#include "support/device.hpp"

// Defined only by the interpreter.
namespace ptx {
[[gnu::weak]] std::size_t bytes_in_use();
}

namespace sparsefit::test {

bool prepare_device() {
  const std::string obstacle = why_no_cuda(0);
  if (!obstacle.empty()) std::printf("Skipped: %s\n", obstacle.c_str());
  return obstacle.empty();
}

std::unique_ptr<Backend> make_backend(const TrainingRows& rows) { return make_cuda_backend(rows); }

bool device_is_fast() { return ptx::bytes_in_use == nullptr; }

}  // namespace sparsefit::test
