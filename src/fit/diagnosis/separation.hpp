#pragma once

#include "runtime/observer.hpp"
#include "solvers/solver.hpp"

namespace sparsefit {

/// Whether every row's own class wins at the point. Then, without a penalty, no finite optimum exists.
bool separates_classes(Objective& objective, const Point& point);

/// No finite optimum exists either if the weights without a penalty can improve a few rows and worsen none. If they
/// can, this warns, naming its features, and returns true. The point stays as it is.
bool warn_of_partial_separation(const SolverContext& context, Observer& observer);

}  // namespace sparsefit
