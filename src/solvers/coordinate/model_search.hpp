#pragma once

#include "objective/objective.hpp"

namespace sparsefit {

/// Moves the point toward the minimiser of a quadratic model plus the penalty, and learns how far to trust the next.
/// Rows far from the boundary have almost no curvature, so an undamped model would throw them across again and again.
class ModelSearch {
 public:
  ModelSearch(Objective& objective, Point& point) : objective_(objective), point_(point) {}

  /// `goal` has a value for each of these parameters. Needs the point's gradient, and leaves the point evaluated.
  /// False if it stays.
  bool move(std::span<const std::size_t> parameters, std::span<const double> goal);

  [[nodiscard]] const Point& point() const { return point_; }
  /// The last move's, as a share of the objective.
  [[nodiscard]] double gain() const { return gain_; }
  /// Whether that was so small that the Hessian hardly changes any more.
  [[nodiscard]] bool is_near() const { return gain_ < kNearGain; }
  /// To add to the diagonal of the next model.
  [[nodiscard]] double damping() const { return damping_; }

 private:
  static constexpr double kNearGain = 1e-5;
  /// The damping falls by this factor with each full step.
  static constexpr double kDampingDecay = 5;

  Objective& objective_;
  Point& point_;
  double gain_ = INFINITY;
  double damping_ = 0;
};

}  // namespace sparsefit
