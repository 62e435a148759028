#include "fit/fitter/scheduler.hpp"

#include <atomic>

#include "runtime/parallel.hpp"

namespace sparsefit {

void run_fits(const Context& context, const Dataset& data, const FitOptions& options, std::size_t count,
              const std::function<void(std::size_t)>& fit) {
  constexpr std::size_t kPassesPerFit = 10;  // only decides whether threads are worth waking
  const bool takes_turns = context.cluster.size() > 1 || data.matrix.paged != 0 || options.device == Device::cuda;
  const std::size_t workers = takes_turns ? 1 : std::min(thread_count(), fits_at_once(count));
  std::atomic<std::size_t> next = 0;
  parallel_tasks(workers, count * kPassesPerFit * (data.total_nonzeros + data.total_rows), [&](std::size_t /*worker*/) {
    try {
      for (std::size_t at = next++; at < count; at = next++) run_isolated([&] { fit(at); });
    } catch (...) {
      next = count;
      throw;
    }
  });
}

}  // namespace sparsefit
