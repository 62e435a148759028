#pragma once

#include <mutex>
#include <string>
#include <vector>

#include "runtime/context.hpp"

namespace sparsefit::python {

struct WarningList final : Observer {
  void warn(std::string_view message) override {
    const std::scoped_lock lock(mutex);
    messages.emplace_back(message);
  }
  std::mutex mutex;
  std::vector<std::string> messages;
};

/// Runs `work` on a thread of its own, without the GIL, and returns its warnings. If a signal handler raises an
/// exception meanwhile, the work is cancelled and that is thrown. 0 threads are all that OMP_NUM_THREADS allows.
std::vector<std::string> run_interruptibly(std::size_t threads, const std::function<void(const Context&)>& work);

/// Call this once Python has shut down. It ends the work of daemon threads, before static objects are destroyed.
void before_exit();

/// Call these around a fork. The child then starts its own threads or, if the parent's were busy, uses none.
void before_fork();
void after_fork_in_child();

}  // namespace sparsefit::python
