#pragma once

#include "objective/methods.hpp"
#include "objective/problem/problem.hpp"

namespace sparsefit {

/// The cheapest methods on the CPU. Collective. Paged data gets only the dense system or the diagonal.
Methods choose_methods(const Problem& problem, const Penalty& penalty);
/// The same without those that need the solvers' vectors in host memory.
Methods on_gpu(Methods methods);

}  // namespace sparsefit
