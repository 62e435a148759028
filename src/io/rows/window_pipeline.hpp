#pragma once

#include <tbb/parallel_pipeline.h>
#include <tbb/task_arena.h>

#include "io/rows/row_stream.hpp"
#include "runtime/parallel.hpp"

namespace sparsefit {

/// Takes each slot that reader.fill() gives through parse(slot, worker), on any thread, and then through consume(slot),
/// in order. Up to window_slots() are in flight.
template <class Reader, class Parse, class Consume>
void run_windows(Reader& reader, const Parse& parse, const Consume& consume) {
  using Slot = decltype(reader.fill());
  // The pipeline ends once a pipe has run dry, so that a fault never waits for more input.
  const auto fill = [&](tbb::flow_control& control) {
    Slot slot = reader.would_wait() ? nullptr : reader.fill();
    if (slot == nullptr) control.stop();
    return slot;
  };
  const auto parse_on_worker = [&](Slot slot) {
    parse(slot, static_cast<std::size_t>(tbb::this_task_arena::current_thread_index()));
    return slot;
  };
  // The first windows are read on this thread, so a small file never starts the pool.
  for (std::size_t count = 1; Slot slot = reader.fill(); ++count) {
    parse(slot, 0);
    consume(slot);
    if (count < 2 || thread_count() == 1 || reader.exhausted() || reader.would_wait()) continue;
    tbb::parallel_pipeline(window_slots(),
                           tbb::make_filter<void, Slot>(tbb::filter_mode::serial_in_order, fill) &
                               tbb::make_filter<Slot, Slot>(tbb::filter_mode::parallel, parse_on_worker) &
                               tbb::make_filter<Slot, void>(tbb::filter_mode::serial_in_order, consume));
  }
}

}  // namespace sparsefit
