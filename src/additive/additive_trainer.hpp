#pragma once

#include "fit/fitter/trainer.hpp"

namespace sparsefit {

/// Whether the options ask for curves, pairs or learnt penalties, or for an update of a model that has the first two.
bool is_additive(const FitOptions& options);

/// Refuses what no data could make possible, with UsageError.
void check_additive_options(const FitOptions& options, std::size_t ranks);

/// make_trainer for any options. Knots, pairs and learnt penalties are chosen now, from the rows that have a weight.
/// What is left is a plain linear problem, whose models then get their curves and pairs.
std::unique_ptr<Trainer> make_additive_trainer(const Context& context, const Dataset& data, const FitOptions& options,
                                               const HeldOut& held_out = {});

}  // namespace sparsefit
