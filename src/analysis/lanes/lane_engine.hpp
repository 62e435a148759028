#pragma once

#include "analysis/paths/engine_choice.hpp"

namespace sparsefit {

// The engine that moves the folds in step, each in one lane of a vector of floats. One read of a column then serves
// them all. It proves no gap, so it takes only loose jobs. What it cannot settle goes to a FoldFitter.
double lane_cost(const PathFacts& facts, const FitOptions& options);
std::unique_ptr<PathEngine> make_lane_engine(const PathJob& job);

}  // namespace sparsefit
