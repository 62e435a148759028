#pragma once

#include <tbb/global_control.h>

#include "runtime/thread_pool.hpp"

namespace sparsefit {

/// A pool that may have more threads than the machine has cores.
inline ThreadPool pool_of(std::size_t threads) {
  static const tbb::global_control allowance(tbb::global_control::max_allowed_parallelism, 8);
  return ThreadPool(threads);
}

}  // namespace sparsefit
