#pragma once

#include "solvers/solver.hpp"

namespace sparsefit {

/// Twin columns are multiples of each other once they are centred, as the two levels of a category are. Under L1 alone,
/// an optimum may split their effect in any way. This gives all of it to one of them, and zeroes weights of rounding
/// size, unless that raises the objective by more than `allowance`.
void thin_out_weights(const SolverContext& context, double allowance);

}  // namespace sparsefit
