#pragma once

#include "objective/gap/duality_gap.hpp"
#include "objective/systems/newton_system.hpp"

namespace sparsefit {

struct Gap {
  double size = INFINITY;      ///< of F − F*
  bool certified = false;      ///< a proven bound, not an estimate
  bool has_full_rank = false;  ///< the Hessian was seen to be well conditioned
};

/// F − F* from a Newton step, for points where the plain duality gap is missing (no penalty) or far too
/// pessimistic (a weak penalty, or L1). The step gives a better dual point, and hence a certificate if rounding
/// allows. Otherwise the estimate is the decrement gᵀH⁻¹g: twice the predicted gain, and a true bound if the system
/// is solved exactly and the step keeps every probability positive to first order.
class NewtonGap {
 public:
  NewtonGap(Objective& objective, DualityGap& duality);

  /// Needs the point's gradient. Gives up once the gap is known to exceed `target`.
  Gap measure(const Point& point, double target, std::size_t most_products);

 private:
  [[nodiscard]] bool is_dense() const;
  /// Solves with weights under L1 kept on their sides of zero, freeing more until none wants to move.
  NewtonStep solve_on_free_set(const Point& point, const SolveGoal& goal);

  Objective& objective_;
  DualityGap& duality_;
  std::unique_ptr<NewtonSystem> system_;
  Vector margins_, derivative_, change_;
  Vector gradient_, free_gradient_, probe_, sides_, step_;
};

}  // namespace sparsefit
