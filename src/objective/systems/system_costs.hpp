#pragma once

#include "objective/problem/problem.hpp"

namespace sparsefit {

/// A block over more features takes over 400 MB and several seconds a step.
constexpr std::size_t kMostBlockFeatures = 5000;

// What forming and factoring a system costs, by itself or in passes; infinite if there is no room for it.
double dense_system_cost(const Problem& problem);
double block_system_passes(const Problem& problem, std::size_t features);

/// The doubles that a preconditioner may keep.
double room_for_dense_numbers(const Problem& problem);

}  // namespace sparsefit
