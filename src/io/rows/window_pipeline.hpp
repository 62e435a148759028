#pragma once

#include <cstddef>
#include <functional>

namespace sparsefit {

/// How many windows may be in flight.
std::size_t window_slots();

/// What happens to a window. Each stage is told its slot, which no other window in flight has.
struct WindowStages {
  std::function<bool(std::size_t slot)> fill;               ///< in order; false at the end, however often it is asked
  std::function<void(std::size_t slot)> prepare;            ///< on any thread
  std::function<void(std::size_t slot)> consume;            ///< in order
  std::function<bool()> would_wait = [] { return false; };  ///< whether `fill` would, for a pipe
};

/// What a stage throws comes out once all earlier windows have been consumed, and no later one.
void run_windows(const WindowStages& stages);

}  // namespace sparsefit
