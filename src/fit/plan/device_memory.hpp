#pragma once

#include "objective/problem/problem.hpp"

namespace sparsefit {

/// The most bytes that a fit by these solvers, one after another, allocates on a GPU. Collective.
std::uint64_t device_bytes_needed(const Problem& problem, const FitOptions& options, std::span<const SolverId> solvers);

}  // namespace sparsefit
