#pragma once

#include "objective/systems/newton_system.hpp"

namespace sparsefit {

/// A weight without a penalty needs (Xᵀθ)ⱼ = 0, as the intercept does. This moves a dual point there by the Newton step
/// on those weights, with the rows' mobility as their curvature.
class FreeBalance {
 public:
  explicit FreeBalance(Objective& objective);

  /// Updates `dual` and its `gradient`, Xᵀθ. Returns what the remaining imbalance may hide of F − F*, and stops once
  /// that is below `enough`. `margins` are those that the dual point came from.
  double run(const Point& point, ConstSpan margins, double enough, Span dual, Span gradient);
  /// Whether the last system was seen to be well conditioned.
  [[nodiscard]] bool has_full_rank() const { return has_full_rank_; }

 private:
  Objective& objective_;
  std::unique_ptr<NewtonSystem> system_;  ///< null if only the intercepts are free
  Vector free_, pull_, step_, mobility_, change_;
  bool has_full_rank_ = false;
};

}  // namespace sparsefit
