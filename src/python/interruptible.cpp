#include "python/interruptible.hpp"

#include <nanobind/nanobind.h>

#include <tbb/global_control.h>
#include <tbb/version.h>
#include <atomic>
#include <charconv>
#include <cstdlib>
#include <future>
#include <thread>

namespace sparsefit::python {
namespace {

namespace nb = nanobind;

// The GIL guards these.
bool threads_have_ended = true;
bool threads_are_lost = false;

std::atomic<int> running = 0;
std::atomic<bool> is_exiting = false;

constexpr std::chrono::milliseconds kPatience(50);

/// Takes one from `running` when it is dropped.
using RunningMark = std::unique_ptr<std::atomic<int>, decltype([](std::atomic<int>* count) { --*count; })>;

/// The first number of OMP_NUM_THREADS, which joblib also sets in its workers; or 0.
std::size_t thread_limit() {
  const char* given = std::getenv("OMP_NUM_THREADS");  // NOLINT(concurrency-mt-unsafe): the GIL guards it
  std::string_view text = given == nullptr ? "" : given;
  while (text.starts_with(' ')) text.remove_prefix(1);
  std::size_t limit = 0;
  std::from_chars(text.data(), text.data() + text.size(), limit);
  return limit;
}

/// Waits a short while without the GIL.
bool is_ready(const std::future<void>& done) {
  PyThreadState* state = PyEval_SaveThread();
  const std::future_status status = done.wait_for(kPatience);
  try {
    PyEval_RestoreThread(state);
  } catch (...) {
    // An exiting Python ends a daemon thread by unwinding it, which would free Python's objects without the GIL.
    while (true) std::this_thread::sleep_for(std::chrono::hours(1));
  }
  return status == std::future_status::ready;
}

}  // namespace

std::vector<std::string> run_interruptibly(std::size_t threads, const std::function<void(const Context&)>& work) {
  WarningList warnings;
  std::atomic<bool> is_cancelled = false;
  if (threads == 0) threads = thread_limit();
  threads_have_ended = false;
  ++running;
  std::future<void> done = std::async(
      std::launch::async, [&, count = threads_are_lost ? 1 : threads, mark = RunningMark(&running)]() mutable {
        const RunningMark own = std::move(mark);
        const Context context{.threads = ThreadPool(count), .observer = warnings, .cancelled = [&] {
                                return is_cancelled || is_exiting;
                              }};
        context.threads.run([&] { work(context); });
      });
  while (!is_ready(done)) {
    if (!is_cancelled && PyErr_CheckSignals() != 0) is_cancelled = true;
  }
  if (is_cancelled) throw nb::python_error();
  done.get();
  return std::move(warnings.messages);
}

void before_exit() {
  constexpr int kMostWaits = 100;  // a read from a pipe may never end
  is_exiting = true;
  for (int waits = 0; running > 0 && waits < kMostWaits; ++waits) std::this_thread::sleep_for(kPatience);
}

void before_fork() {
#if TBB_INTERFACE_VERSION >= 12060
  if (threads_have_ended || threads_are_lost || running > 0) return;
  tbb::task_scheduler_handle scheduler{tbb::attach{}};
  threads_have_ended = tbb::finalize(scheduler, std::nothrow);
#endif
}

void after_fork_in_child() {
  threads_are_lost = threads_are_lost || !threads_have_ended;
  running = 0;
}

}  // namespace sparsefit::python
