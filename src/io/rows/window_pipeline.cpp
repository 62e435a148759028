#include "io/rows/window_pipeline.hpp"

#include <tbb/parallel_pipeline.h>

#include <exception>
#include <vector>

#include "runtime/parallel.hpp"

namespace sparsefit {

std::size_t window_slots() { return 2 * std::min<std::size_t>(thread_count(), 16); }

void run_windows(const WindowStages& stages) {
  std::vector<std::exception_ptr> faults(window_slots());
  std::size_t filled = 0;
  bool is_broken = false;
  const auto fill = [&](tbb::flow_control& control) {
    const std::size_t slot = filled++ % faults.size();
    try {
      // The pipeline ends once a pipe has run dry, so that a fault never waits for more input.
      if (is_broken || stages.would_wait() || !stages.fill(slot)) control.stop();
    } catch (...) {
      faults[slot] = std::current_exception();
      is_broken = true;
    }
    return slot;
  };
  const auto prepare = [&](std::size_t slot) {
    try {
      if (!faults[slot]) stages.prepare(slot);
    } catch (...) {
      faults[slot] = std::current_exception();
    }
    return slot;
  };
  const auto consume = [&](std::size_t slot) {
    faults[slot] ? std::rethrow_exception(faults[slot]) : stages.consume(slot);
  };
  // The first windows are read on this thread, so a small file never starts the pool.
  for (std::size_t count = 1; stages.fill(0); ++count) {
    stages.prepare(0);
    stages.consume(0);
    if (count < 2 || thread_count() == 1 || stages.would_wait()) continue;
    tbb::parallel_pipeline(faults.size(),
                           tbb::make_filter<void, std::size_t>(tbb::filter_mode::serial_in_order, fill) &
                               tbb::make_filter<std::size_t, std::size_t>(tbb::filter_mode::parallel, prepare) &
                               tbb::make_filter<std::size_t, void>(tbb::filter_mode::serial_in_order, consume));
  }
}

}  // namespace sparsefit
