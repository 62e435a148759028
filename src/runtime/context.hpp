#pragma once

#include <functional>

#include "runtime/cluster.hpp"
#include "runtime/observer.hpp"
#include "runtime/thread_pool.hpp"

namespace sparsefit {

/// All that a fit takes from its surroundings. Fits with contexts of their own can run at once in one process.
struct Context {
  ThreadPool threads = ThreadPool();
  Observer& observer = Observer::silent();
  Cluster& cluster = Cluster::alone();
  /// Asked many times a second, from any thread. Once it is true, a fit ends with its best model so far.
  std::function<bool()> cancelled = [] { return false; };

  [[nodiscard]] Context silenced() const { return {threads, Observer::silent(), cluster, cancelled}; }
};

}  // namespace sparsefit
