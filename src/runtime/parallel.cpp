#include "runtime/parallel.hpp"

#include <tbb/parallel_for.h>
#include <tbb/task_arena.h>

#include <thread>

namespace sparsefit {

std::size_t thread_count() { return static_cast<std::size_t>(tbb::this_task_arena::max_concurrency()); }

void run_isolated(const std::function<void()>& work) { tbb::this_task_arena::isolate(work); }

void run_tasks_in_pool(std::size_t tasks, const std::function<void(std::size_t)>& task) {
#ifdef __SANITIZE_THREAD__
  // ThreadSanitizer cannot see how a packaged oneTBB orders its tasks, so there a plain thread takes every other one.
  const auto take_from = [&](std::size_t first) {
    for (std::size_t index = first; index < tasks; index += 2) task(index);
  };
  const std::jthread helper(take_from, 1);
  take_from(0);
#else
  tbb::parallel_for(std::size_t{0}, tasks, task);
#endif
}

}  // namespace sparsefit
