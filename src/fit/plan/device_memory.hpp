#pragma once

#include "fit/plan/plan.hpp"
#include "objective/problem/problem.hpp"

namespace sparsefit {

/// The most bytes that a fit by this plan allocates on a GPU.
std::uint64_t device_bytes_needed(const Problem& problem, const FitOptions& options, const Plan& plan);

}  // namespace sparsefit
