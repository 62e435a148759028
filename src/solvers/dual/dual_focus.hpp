#pragma once

#include <random>

#include "objective/objective.hpp"
#include "solvers/dual/dual_sweep.hpp"
#include "solvers/dual/dual_weights.hpp"

namespace sparsefit {

/// The rows that a sweep takes between two looks at the clock.
std::size_t rows_between_checks(const TrainingRows& rows);

// Work between epochs on the few rows that need it. `gap` is what the last epoch found.

/// When progress is slow, a few rows often hold most of the gap. This spends up to an epoch's work on them alone.
void focus_on_large_gaps(Objective& objective, const DualState& state, double gap, std::mt19937_64 random);

/// Under a piecewise loss, most rows soon rest at an end of their box. This sweeps the others, and drops more as they
/// come to rest, until their gap is far below `gap` or down to `enough`.
void focus_on_moving_rows(Objective& objective, const DualState& state, DualWeights& weights, double gap, double enough,
                          std::mt19937_64 random);

}  // namespace sparsefit
