#pragma once

#include <memory>

#include "objective/systems/newton_system.hpp"

namespace sparsefit {

/// An approximate inverse of the Hessian. Conjugate gradients correct its errors, so it may be rough.
class Preconditioner {
 public:
  virtual ~Preconditioner() = default;
  virtual void prepare(const HessianAt& hessian) = 0;
  /// Whether a solve stays short even with dependent columns and next to no penalty.
  [[nodiscard]] virtual bool undoes_dependencies() const { return false; }
  /// out = M⁻¹ · residual. Returns residual · out.
  virtual double apply(ConstSpan residual, Span out) = 0;
};

/// The one that the objective's system() chooses.
std::unique_ptr<Preconditioner> make_preconditioner(Objective& objective);

/// For a GPU: the host factors and solves, and a vector travels each way per product.
std::unique_ptr<Preconditioner> make_host_preconditioner(Objective& objective);

/// The Hessian's current diagonal. Under a weak penalty, the curvature of a rare feature falls by orders of magnitude
/// as its rows are fitted. It ignores the damping.
std::unique_ptr<Preconditioner> make_diagonal_preconditioner(Objective& objective);

/// Per class, a factored block over the `features` commonest features and the intercept, and the diagonal for the
/// rest. It undoes correlations between columns.
std::unique_ptr<Preconditioner> make_block_preconditioner(Objective& objective, std::size_t features);

/// The block system itself, factored anew at every point.
std::unique_ptr<Preconditioner> make_exact_preconditioner(Objective& objective);

/// For softmax under L1. It is `by_class` until solves get long, and then one factored block over all classes.
std::unique_ptr<Preconditioner> make_joint_preconditioner(Objective& objective,
                                                          std::unique_ptr<Preconditioner> by_class);

/// Per class, exact solves over each large one-hot field together with all small ones. Null if there are no fields.
std::unique_ptr<Preconditioner> make_field_preconditioner(Objective& objective);

/// Per class, the exact inverse through a system with one equation per row. Needs an L2 penalty, and no L1.
std::unique_ptr<Preconditioner> make_row_space_preconditioner(Objective& objective);

/// Whether this parameter may move, and is not held so firmly by its damping that the others hardly matter to it.
inline bool moves_freely(const CoordinateFacts& at, const HessianAt& hessian, std::size_t i) {
  constexpr double kHeavyDamping = 10;  // the loss's diagonal is near 1
  return hessian.is_free(at, i) && hessian.damping_of(i) < kHeavyDamping;
}

/// Applies a preconditioner of each class alone to the weights of all. Adding one amount to a feature's weights in all
/// classes changes only the penalty, so that direction is solved apart. For arrays in host memory.
double apply_by_class(const CoordinateFacts& at, const HessianAt& hessian, ConstSpan residual, Span out,
                      const std::function<void(Span)>& solve_in_place);

}  // namespace sparsefit
