#pragma once

#include "runtime/observer.hpp"
#include "solvers/solver.hpp"

namespace sparsefit {

/// Without a penalty, dependent columns leave many optima. This moves the point to the one whose weights have the
/// least norm, unless that raises the objective by more than `allowance`. Then it warns.
void shorten_weights(const SolverContext& context, double allowance, Observer& observer);

}  // namespace sparsefit
