#pragma once

#include <array>
#include <variant>

#include "backend/operations/class_operations.hpp"
#include "backend/operations/newton_operations.hpp"
#include "backend/operations/parameter_operations.hpp"
#include "backend/operations/row_operations.hpp"

namespace sparsefit {

/// Element-wise work, written once and inlined into each device's loop. An operation covers `extent()`
/// and returns Terms for each element, which the back end reduces.
using Operation =
    std::variant<Rescale, Unscale, ScaleGradient, PenaltyValue, PenaltyAlong, PenaltyGap, ProximalStep, PseudoGradient,
                 OrthantStep, RestrictTo, FreeSet, ResidualDoubt, InvertDiagonal, Precondition, PreconditionClasses,
                 RememberOvershoot, NullMargins, ApplyCurvature, CurvatureDiagonal, Divergence, CountMistakes,
                 ClassGains, DropSaturated, RowCurvature, MoveDual, Imbalance>;

/// An operation together with the loss that it takes as its first argument.
template <class Op, class Formulas>
struct BoundOperation {
  Op operation;
  Formulas formulas;
  [[nodiscard]] Extent extent() const { return operation.extent(); }
  SPARSEFIT_FORMULA auto operator()(std::size_t row, std::size_t i) const { return operation(formulas, row, i); }
};

/// Calls `body` with the operation ready to run on elements. The loss is looked at once per array, on
/// the host, so that no loop branches on it.
template <class Op, class Body>
auto with_formulas(const Op& operation, const Body& body) {
  if constexpr (std::is_invocable_v<Op, std::size_t, std::size_t>) {
    return body(operation);
  } else {
    return std::visit([&]<class Formulas>(
                          const Formulas& formulas) { return body(BoundOperation<Op, Formulas>{operation, formulas}); },
                      operation.at.loss);
  }
}

using OperationSums = std::array<double, kMostTerms>;

}  // namespace sparsefit
