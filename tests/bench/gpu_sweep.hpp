#pragma once

#include <string>

namespace sparsefit::bench {

void sweep_gpu(const std::string& path, int repeats);

}  // namespace sparsefit::bench
