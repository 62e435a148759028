#pragma once

#include <functional>

#include "solvers/coordinate/curvature_model.hpp"

namespace sparsefit {

/// Up to `count` accelerated sweeps (Fercoq and Richtárik 2015), which need about the square root of the number that
/// plain ones do. Their cyclic order has no guarantee, so they end at the last point seen to lower the model.
/// Returns how many were made.
std::size_t sweep_with_momentum(CurvatureModel& model, std::span<Coordinate* const> chosen, std::size_t count,
                                const std::function<bool()>& should_stop);

}  // namespace sparsefit
