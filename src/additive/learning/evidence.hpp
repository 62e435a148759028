#pragma once

#include "additive/learning/parts.hpp"

namespace sparsefit {

/// The penalty at which all parts together would move the margins about as much as the noise of one row does.
double starting_penalty(const Problem& problem, std::span<const Part> parts, double observations);

/// Moves the penalties toward the largest marginal likelihood, by MacKay's rule: a part's penalty times its weights'
/// squares should be the noise times its freedom. Returns about how much the log of the likelihood gains by that.
double update_penalties(const Problem& problem, ConstSpan weights, double noise, double start, std::span<Part> parts);

}  // namespace sparsefit
