#pragma once

#include "data/dataset.hpp"
#include "runtime/context.hpp"
#include "spec/options.hpp"

namespace sparsefit {

/// How many of so many fits may run at once. Memory is planned for that many, without a look at the threads.
constexpr std::size_t fits_at_once(std::size_t count) { return std::min<std::size_t>(count, 16); }

/// Calls fit(0) .. fit(count − 1), which are the folds, labels or targets of the data. They start in order, and run
/// side by side unless they would compete for the ranks, the disk or a GPU. An idle thread helps a fit that still runs.
void run_fits(const Context& context, const Dataset& data, const FitOptions& options, std::size_t count,
              const std::function<void(std::size_t)>& fit);

}  // namespace sparsefit
