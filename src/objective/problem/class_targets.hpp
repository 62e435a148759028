#pragma once

#include "objective/problem/targets.hpp"

namespace sparsefit {

/// Fills the classes, the values and the null model without offsets, and applies the class weights. Throws
/// InputError for labels that cannot be fitted as classes.
void prepare_classes(Cluster& cluster, const Dataset& data, const FitOptions& options, Targets& targets);

/// Throws InputError if only one class has any weight.
void require_two_classes(const Dataset& data, const Targets& targets);

/// Makes the weights sum to 1.
void normalise_weights(Cluster& cluster, const Dataset& data, Targets& targets);

}  // namespace sparsefit
