#pragma once

#include <algorithm>
#include <cstddef>
#include <functional>

#include "base/portable.hpp"

namespace sparsefit {

/// Of the ThreadPool that runs the caller.
std::size_t thread_count();

void run_tasks_in_pool(std::size_t tasks, const std::function<void(std::size_t)>& task);

/// Calls `work` so that a thread which waits in one of its loops takes up no task from outside it.
void run_isolated(const std::function<void()>& work);

/// Below this many elementary operations, waking a thread costs more than it saves.
constexpr std::size_t kSmallestParallelWork = std::size_t{1} << 17;

/// Calls task(0) .. task(tasks − 1). Callers cut their work without looking at the thread count,
/// which is why results do not depend on it.
template <class Task>
void parallel_tasks(std::size_t tasks, std::size_t work, const Task& task) {
  if (tasks > 1 && work >= kSmallestParallelWork && thread_count() > 1) {
    run_tasks_in_pool(tasks, std::cref(task));
  } else {
    for (std::size_t index = 0; index < tasks; ++index) task(index);
  }
}

/// Calls body(begin, end) on the pieces of [0, count) that start at multiples of `piece`.
template <class Body>
void parallel_pieces(std::size_t count, std::size_t piece, std::size_t work, const Body& body) {
  parallel_tasks(divide_up(count, piece), work,
                 [&](std::size_t index) { body(index * piece, std::min(count, (index + 1) * piece)); });
}

/// Calls body(i) for each i below `count`, for cheap independent elements.
template <class Body>
void parallel_elements(std::size_t count, const Body& body) {
  parallel_pieces(count, std::size_t{1} << 14, count, [&](std::size_t begin, std::size_t end) {
    for (std::size_t index = begin; index < end; ++index) body(index);
  });
}

}  // namespace sparsefit
