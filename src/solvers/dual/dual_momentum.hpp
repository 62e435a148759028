#pragma once

#include "solvers/dual/dual_sweep.hpp"

namespace sparsefit {

/// Nesterov's momentum with an epoch as its step, which needs about the square root of the epochs. It takes a quadratic
/// loss, whose dual point has no bounds, and needs the epochs' random order to stay stable.
class DualMomentum {
 public:
  /// Starts after an epoch, which has measured the rows' norms.
  explicit DualMomentum(const DualState& state);

  /// Between epochs, carries the dual point and its weights on along their last move. The centre of the intercept's
  /// penalty stays where it is. If the epochs' gaps run away, it does nothing from then on.
  void extrapolate(double centre, double last_gap);

  /// Whether the fit should end within so many epochs, whatever its rate so far.
  [[nodiscard]] bool promises_end_within(double epochs) const;

 private:
  /// Whether the last epoch pulled against the whole move.
  [[nodiscard]] bool has_overshot() const;

  const DualState& state_;
  double stiffness_ = 0;  ///< of the median row: weight · ‖row‖² / l2
  bool are_rows_even_ = false;
  bool has_run_away_ = false;
  double least_gap_ = INFINITY;
  double epochs_ = 0;
  double age_ = 0;                   ///< epochs since the last restart
  Buffer<double> slopes_, weights_;  ///< after the epoch before the last; the intercept less its centre
  Buffer<double> starting_slopes_;   ///< where the last epoch began
};

}  // namespace sparsefit
