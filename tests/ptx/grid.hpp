#pragma once

#include "ptx/program.hpp"

namespace ptx {

struct Dimensions {
  Word x, y, z;
  [[nodiscard]] Word count() const { return x * y * z; }
};

/// Runs the blocks in order, since CUB's look-back waits on earlier ones. Within a block, PTXSIM_REVERSE in the
/// environment reverses the order of warps and lanes, which exposes a dependence on it.
void run_grid(const Kernel& kernel, Dimensions grid, Dimensions block, void** arguments);

}  // namespace ptx
