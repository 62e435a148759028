#pragma once

#include "analysis/paths/engine_choice.hpp"

namespace sparsefit {

/// Whether the fits are least squares with no limits on the weights.
bool is_least_squares(const PathFacts& facts, const FitOptions& options);

// The engine for least squares with few columns. After one pass for the folds' Gram matrices, it reads no row again.
double gram_engine_cost(const PathFacts& facts, const FitOptions& options);
std::unique_ptr<PathEngine> make_gram_engine(const PathJob& job);

}  // namespace sparsefit
