#pragma once

#include <optional>

#include "objective/gap/free_balance.hpp"

namespace sparsefit {

/// What the gradient alone says about F − F*, without touching the data.
struct GapGuess {
  double gap = 0;           ///< about what DualityGap::bound would return
  double stationarity = 0;  ///< the gap if the scaled Hessian were the identity
};

/// Needs the point's gradient.
GapGuess guess_gap(Objective& objective, const Point& point);

/// Where θ comes from: it is given, or it is the loss's derivative at these margins or, with neither, at the point's.
struct DualSource {
  ConstSpan margins = {};
  ConstSpan theta = {};
};

/// Upper bounds on F − F* by weak duality. For any θ (one entry per row and output, summing to zero over the rows
/// if there is an intercept) and v = Xᵀθ,
///     F − F* ≤ Σᵢ [lossᵢ(zᵢ) + lossᵢ*(θᵢ) − θᵢ·zᵢ] + [R(w) + R*(−v) + v·w].
/// Every bracket is non-negative and is computed on its own, so nothing large is subtracted.
class DualityGap {
 public:
  explicit DualityGap(Objective& objective);

  /// Never more than F, since F* ≥ 0. It spends no passes on errors far below `target`.
  double bound(const Point& point, const DualSource& source = {}, double target = 0);
  [[nodiscard]] bool saw_full_rank() const { return free_ && free_->has_full_rank(); }

 private:
  /// Moves θ as a Newton step on the intercepts would. False if that would leave the loss's domain.
  bool balance(ConstSpan margins);
  /// scratch_ = mobility · shift, for a shift common to all rows.
  void apply_mobility(const std::vector<double>& shift);

  Objective& objective_;
  Vector dual_, scratch_, gradient_, shift_;
  std::optional<FreeBalance> free_;  ///< if balancing the intercepts may not be enough
};

}  // namespace sparsefit
