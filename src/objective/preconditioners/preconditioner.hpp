#pragma once

#include <memory>

#include "objective/objective.hpp"

namespace sparsefit {

/// An approximate inverse of the Hessian. Conjugate gradients correct its errors, so it may be rough.
class Preconditioner {
 public:
  virtual ~Preconditioner() = default;
  /// The arguments are those of NewtonSystem::prepare.
  virtual void prepare(ConstSpan derivative, ConstSpan free) = 0;
  /// out = M⁻¹ · residual. Returns residual · out.
  virtual double apply(ConstSpan residual, Span out) = 0;
};

/// The Hessian's current diagonal. Under a weak penalty, the curvature of a rare feature falls by orders of magnitude
/// as its rows are fitted.
std::unique_ptr<Preconditioner> make_diagonal_preconditioner(Objective& objective);

/// Per class, a factored block over the `features` commonest features and the intercept, and the diagonal for the
/// rest. It undoes correlations between columns, and the dependencies of one-hot fields.
std::unique_ptr<Preconditioner> make_block_preconditioner(Objective& objective, std::size_t features);

/// Per class, the exact inverse through a system with one equation per row. Needs an L2 penalty, and no L1.
std::unique_ptr<Preconditioner> make_row_space_preconditioner(Objective& objective);

/// Applies a preconditioner of each class alone to the weights of all. Adding one amount to a feature's weights in all
/// classes changes only the penalty, so that direction is solved apart. For arrays in host memory.
template <class Solve>
double apply_by_class(const CoordinateFacts& at, ConstSpan residual, Span out, const Solve& solve_in_place) {
  const auto mean_of = [&](ConstSpan values, std::size_t j) {
    double sum = 0;
    for (const double value : values.subspan(j * at.outputs, at.outputs)) sum += value;
    return at.outputs == 1 ? 0 : sum / static_cast<double>(at.outputs);
  };
  for (std::size_t j = 0; j <= at.features; ++j) {
    const double mean = mean_of(residual, j);
    for (std::size_t i = j * at.outputs; i < (j + 1) * at.outputs; ++i) out[i] = residual[i] - mean;
  }
  solve_in_place(out);
  double size = 0;
  for (std::size_t j = 0; j <= at.features; ++j) {
    const double shift = (at.l2[j] > kLeastCommonCurvature ? mean_of(residual, j) / at.l2[j] : 0) - mean_of(out, j);
    for (std::size_t i = j * at.outputs; i < (j + 1) * at.outputs; ++i) size += residual[i] * (out[i] += shift);
  }
  return size;
}

}  // namespace sparsefit
