#pragma once

#include "solvers/coordinate/sweeps/curvature_model.hpp"

namespace sparsefit {

/// Minimises the model plus the penalty over a few non-zero weights at once, none of which may change sign. Along a
/// dependency between columns, single updates crawl; this goes straight to where one of its weights is zero.
void take_block_step(CurvatureModel& model, std::span<Coordinate*> block);

/// The time that it takes for columns with so many entries in all, in entries read.
std::uint64_t block_step_cost(std::size_t columns, std::uint64_t entries);

}  // namespace sparsefit
