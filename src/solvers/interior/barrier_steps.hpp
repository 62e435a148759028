#pragma once

#include "objective/systems/newton_system.hpp"
#include "solvers/solver.hpp"

namespace sparsefit {

/// An interior-point method for the L1 penalty. It takes a few dozen Newton steps over all weights, however large the
/// support is and however its columns depend on each other. Its own point has no zeros, and makes a good dual point.
class BarrierSteps {
 public:
  /// Starts at a point that has its gradient, and whose last step gained so much.
  BarrierSteps(Objective& objective, std::unique_ptr<NewtonSystem> system, const Point& start, double last_gain);

  /// Takes one step. Then `best` becomes the new point with its vanishing weights set to zero, if that is better.
  /// Its gradient is left stale.
  Progress step(Point& best, double target);
  [[nodiscard]] ConstSpan dual_margins() const { return inner_.margins; }

 private:
  /// Fills the smoothed gradient and the damping.
  void linearise();
  /// Returns the step along the direction, and leaves its margins in sparse_.
  double search();
  void move_sides();
  /// Makes sparse_ the inner point without its vanishing weights.
  void round_to_zeros(double target);
  /// The gap at the barrier's own minimum.
  [[nodiscard]] double slack() const;

  Objective& objective_;
  const CoordinateFacts& at_;
  std::unique_ptr<NewtonSystem> system_;
  Point inner_, sparse_;
  Vector gradient_, damping_, direction_, change_;
  Buffer<double> sides_;  ///< per weight, the dual estimate of the penalty's slope over l1, between −1 and 1
  double barrier_ = 0;    ///< μ, the share of the gap that each weight is left with
  double residual_ = 0;   ///< how far the next system is solved
  int steps_ = 0, low_steps_ = 0;
};

}  // namespace sparsefit
