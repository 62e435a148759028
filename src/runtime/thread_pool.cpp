#include "runtime/thread_pool.hpp"

#include <tbb/global_control.h>
#include <tbb/task_arena.h>

#include <algorithm>

#include "runtime/control_groups.hpp"
#include "runtime/memory_limit.hpp"
#include "runtime/platform.hpp"

namespace sparsefit {
namespace {

/// The cores in the affinity mask, capped by a container's CPU quota.
std::size_t usable_cores() {
  static const std::uint64_t quota = control_group_limits().cores;  // reading it takes as long as a small fit
  return std::max<std::size_t>(std::min<std::uint64_t>(platform::allowed_cores(), quota), 1);
}

/// Under `ulimit -v`, the threads' stacks and windows may take only a small part of the addresses.
std::size_t affordable_threads() {
  constexpr std::size_t kAddressesPerThread = std::size_t{64} << 20;
  return std::max<std::size_t>(address_limit() / kAddressesPerThread, 1);
}

}  // namespace

struct ThreadPool::Arena : tbb::task_arena {
  using task_arena::task_arena;
};

ThreadPool::ThreadPool(std::size_t threads) {
  // Beyond its process-wide limit, oneTBB would print a warning.
  const std::size_t allowed = tbb::global_control::active_value(tbb::global_control::max_allowed_parallelism);
  arena_ = std::make_shared<Arena>(
      static_cast<int>(std::min({threads == 0 ? usable_cores() : threads, affordable_threads(), allowed})));
}

void ThreadPool::run(const std::function<void()>& work) const { arena_->execute(work); }

}  // namespace sparsefit
