#include "runtime/parallel.hpp"

#include <sched.h>
#include <sys/resource.h>
#include <tbb/global_control.h>
#include <tbb/parallel_for.h>
#include <tbb/task_arena.h>

#include <atomic>
#include <memory>
#include <mutex>
#include <thread>
#include <utility>

#include "runtime/control_groups.hpp"

namespace sparsefit {
namespace {

struct Pool {
  explicit Pool(std::size_t threads)
      : limit(tbb::global_control::max_allowed_parallelism, threads), arena(static_cast<int>(threads)) {}
  tbb::global_control limit;
  tbb::task_arena arena;
};

std::atomic<std::size_t> chosen_threads{0};
std::mutex pool_mutex;
Pool* pool = nullptr;  // never destroyed at exit: joining the workers would only delay it

/// The cores in the affinity mask, capped by a container's CPU quota.
std::size_t usable_cores() {
  cpu_set_t mask;
  const std::size_t cores = sched_getaffinity(0, sizeof mask, &mask) == 0 ? static_cast<std::size_t>(CPU_COUNT(&mask))
                                                                          : std::thread::hardware_concurrency();
  return std::max<std::size_t>(std::min<std::uint64_t>(cores, control_group_limits().cores), 1);
}

/// Under `ulimit -v`, the threads' stacks and windows may take only a small part of the addresses.
std::size_t affordable_threads() {
  constexpr std::size_t kAddressesPerThread = std::size_t{64} << 20;
  rlimit addresses{RLIM_INFINITY, RLIM_INFINITY};
  getrlimit(RLIMIT_AS, &addresses);
  return std::max<std::size_t>(addresses.rlim_cur / kAddressesPerThread, 1);
}

}  // namespace

void set_thread_count(std::size_t threads) {
  const std::lock_guard lock(pool_mutex);
  chosen_threads = std::min(threads, affordable_threads());
  delete std::exchange(pool, nullptr);
}

std::size_t thread_count() {
  if (chosen_threads == 0) chosen_threads = std::min(usable_cores(), affordable_threads());
  return chosen_threads;
}

void run_in_pool(const std::function<void()>& body) {
  std::unique_lock lock(pool_mutex);
  if (pool == nullptr) pool = new Pool(thread_count());
  tbb::task_arena& arena = pool->arena;
  lock.unlock();
  arena.execute(body);
}

void run_tasks_in_pool(std::size_t tasks, const std::function<void(std::size_t)>& task) {
  run_in_pool([&] { tbb::parallel_for(std::size_t{0}, tasks, task); });
}

}  // namespace sparsefit
