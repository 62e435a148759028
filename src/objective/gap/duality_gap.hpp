#pragma once

#include "objective/objective.hpp"

namespace sparsefit {

/// What the gradient alone says about F − F*, without touching the data.
struct GapGuess {
  double gap = 0;           ///< about what DualityGap::bound would return
  double stationarity = 0;  ///< the gap if the scaled Hessian were the identity
};

/// Needs the point's gradient.
GapGuess guess_gap(Objective& objective, const Point& point);

/// Upper bounds on F − F* by weak duality. For any θ (one entry per row and output, summing to zero over the rows
/// if there is an intercept) and v = Xᵀθ,
///     F − F* ≤ Σᵢ [lossᵢ(zᵢ) + lossᵢ*(θᵢ) − θᵢ·zᵢ] + [R(w) + R*(−v) + v·w].
/// Every bracket is non-negative and is computed on its own, so nothing large is subtracted.
class DualityGap {
 public:
  explicit DualityGap(Objective& objective);

  /// Takes θ from the loss's derivative at `dual_margins`, or at the point's own margins if that is empty.
  /// Never more than F, since F* ≥ 0.
  double bound(const Point& point, ConstSpan dual_margins = {});

 private:
  /// Moves θ as a Newton step on the intercepts would. False if that leaves the loss's domain.
  bool balance();
  /// scratch_ = curvature at θ · shift, for a shift common to all rows.
  void apply_curvature(const std::vector<double>& shift);

  Objective& objective_;
  Vector dual_, scratch_, gradient_, shift_;
};

}  // namespace sparsefit
