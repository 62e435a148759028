#pragma once

#include <memory>
#include <string>
#include <vector>

#include "objective/problem/problem.hpp"
#include "runtime/observer.hpp"

namespace sparsefit {

/// The device and the solvers of a fit. Each solver hands over to the next, warm, if it is slow or stuck.
struct Plan {
  std::vector<std::string_view> solvers;
  std::shared_ptr<Backend> backend;
};

/// Resolves `auto` from the data and the options, never from the clock or the thread count, and logs why.
Plan make_plan(const Problem& problem, const Options& options, Observer& observer);

}  // namespace sparsefit
