#pragma once

#include "backend/cpu/dual/dual_sweep.hpp"

namespace sparsefit {

/// Nesterov's momentum with an epoch as its step, which needs about the square root of the epochs. It takes a quadratic
/// loss, whose dual point has no bounds, and needs the epochs' random order to stay stable.
class DualMomentum {
 public:
  /// `stiffness` is that of a typical row, weight · ‖row‖² / l2.
  DualMomentum(const cpu::DualState& state, double stiffness);

  /// Between epochs, carries the dual point and its weights on along their last move. The centre of the
  /// intercept's penalty stays where it is.
  void extrapolate(double centre);

  /// About the most epochs that a fit needs.
  static double most_epochs(double stiffness);

 private:
  /// Whether the last epoch pulled against the whole move.
  [[nodiscard]] bool has_overshot() const;

  const cpu::DualState& state_;
  double largest_share_;
  double age_ = 0;                   ///< epochs since the last restart
  Buffer<double> slopes_, weights_;  ///< after the epoch before the last; the intercept less its centre
  Buffer<double> starting_slopes_;   ///< where the last epoch began
};

}  // namespace sparsefit
