#pragma once

#include <array>
#include <variant>

#include "backend/operations/newton_operations.hpp"
#include "backend/operations/parameter_operations.hpp"
#include "backend/operations/row_operations.hpp"

namespace sparsefit {

/// Element-wise work, written once and inlined into each device's loop. An operation covers `extent()`
/// and returns Terms for each element, which the back end reduces.
using Operation = std::variant<Rescale, Unscale, ScaleGradient, PenaltyValue, PenaltyAlong, PenaltyGap, ProximalStep,
                               PseudoGradient, OrthantStep, RestrictTo, FreeSet, ResidualDoubt, InvertDiagonal,
                               Precondition, PreconditionClasses, RememberOvershoot, NullMargins, ApplyCurvature,
                               CurvatureDiagonal, Divergence, CountMistakes, ClassGains, DropSaturated>;

using OperationSums = std::array<double, kMostTerms>;

}  // namespace sparsefit
