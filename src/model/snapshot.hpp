#pragma once

#include <cmath>
#include <cstdint>

#include "runtime/buffer.hpp"

namespace sparsefit {

/// A fit's state between iterations. Only Adam fills more than the weights.
struct Snapshot {
  std::int64_t epoch = 0;
  std::int64_t best_epoch = 0;  ///< on the validation data
  double best_score = INFINITY;
  Buffer<double> weights;
  Buffer<double> moments;
  Buffer<double> best_weights;
};

}  // namespace sparsefit
