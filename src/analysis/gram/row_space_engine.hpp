#pragma once

#include "analysis/paths/engine_choice.hpp"

namespace sparsefit {

// The engine for ridge regression with few rows. A fold's weights are a sum of its rows, so the rows' products with
// each other give every fit and every held-out margin.
double row_space_engine_cost(const PathFacts& facts, const FitOptions& options);
std::unique_ptr<PathEngine> make_row_space_engine(const PathJob& job);

}  // namespace sparsefit
