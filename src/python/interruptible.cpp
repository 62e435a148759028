#include "python/interruptible.hpp"

#include <nanobind/nanobind.h>

#include <tbb/global_control.h>
#include <tbb/version.h>
#include <atomic>
#include <future>
#include <mutex>

namespace sparsefit::python {
namespace {

namespace nb = nanobind;

// The GIL guards these.
bool threads_have_ended = true;
bool threads_are_lost = false;
int running = 0;

struct WarningList final : Observer {
  void warn(std::string_view message) override {
    const std::scoped_lock lock(mutex);
    messages.emplace_back(message);
  }
  std::mutex mutex;
  std::vector<std::string> messages;
};

}  // namespace

std::vector<std::string> run_interruptibly(std::size_t threads, const std::function<void(const Context&)>& work) {
  constexpr std::chrono::milliseconds kPatience(50);
  WarningList warnings;
  std::atomic<bool> is_cancelled = false;
  threads_have_ended = false;
  std::future<void> done = std::async(std::launch::async, [&, count = threads_are_lost ? 1 : threads] {
    const Context context{
        .threads = ThreadPool(count), .observer = warnings, .cancelled = [&] { return is_cancelled.load(); }};
    context.threads.run([&] { work(context); });
  });
  const auto is_done = [&] {
    const nb::gil_scoped_release released;
    return done.wait_for(kPatience) == std::future_status::ready;
  };
  ++running;
  while (!is_done()) {
    if (!is_cancelled && PyErr_CheckSignals() != 0) is_cancelled = true;
  }
  --running;
  if (is_cancelled) throw nb::python_error();
  done.get();
  return std::move(warnings.messages);
}

void before_fork() {
#if TBB_INTERFACE_VERSION >= 12060
  if (threads_have_ended || threads_are_lost || running > 0) return;
  tbb::task_scheduler_handle scheduler{tbb::attach{}};
  threads_have_ended = tbb::finalize(scheduler, std::nothrow);
#endif
}

void after_fork_in_child() { threads_are_lost = threads_are_lost || !threads_have_ended; }

}  // namespace sparsefit::python
