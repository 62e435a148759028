#pragma once

#include <functional>

#include "objective/objective.hpp"
#include "objective/problem/coordinates.hpp"

namespace sparsefit {

using WeightAt = std::function<double(std::size_t feature, std::size_t output)>;
using WeightSetter = std::function<void(std::size_t feature, std::size_t output, double weight)>;

/// Subtracts the weights' projection on a basis of all dependencies among the features, which a dense QR finds.
void shorten_by_basis(const Objective& objective, const Coordinates& coordinates, const WeightAt& weight_at,
                      const WeightSetter& set_weight);

}  // namespace sparsefit
