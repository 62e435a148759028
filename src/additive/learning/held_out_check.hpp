#pragma once

#include "additive/learning/parts.hpp"

namespace sparsefit {

/// Where rows are few beside the freedom of words or levels, and the loss is not quadratic, Laplace's approximation
/// asks for penalties that are many times too strong. This weakens those by one factor, for as long as that helps rows
/// which are held out. Returns whether it changed any.
bool weaken_sparse_parts(const Problem& problem, const FitOptions& options, const ShapeBlock& block, double noise,
                         const std::function<bool()>& is_due, std::span<Part> parts);

}  // namespace sparsefit
