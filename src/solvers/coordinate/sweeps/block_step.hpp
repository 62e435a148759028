#pragma once

#include "solvers/coordinate/sweeps/curvature_model.hpp"

namespace sparsefit {

/// Minimises the model plus the penalty over a few weights at once. Along a dependency between columns, single updates
/// crawl; this goes straight to where one of its weights is zero. The slow directions belong to the non-zero weights
/// that still gain, so it takes those that gained most per entry, up to a budget. Returns its cost, in entries read.
std::uint64_t take_block_step(CurvatureModel& model, CoordinateList all, std::uint64_t budget);

}  // namespace sparsefit
