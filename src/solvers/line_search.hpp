#pragma once

#include "objective/objective.hpp"

namespace sparsefit {

/// Minimises a smooth objective along a direction. After one forward product it works on cached margins and
/// three scalars of the penalty, so a trial never touches the matrix.
class LineSearch {
 public:
  explicit LineSearch(Objective& objective);

  struct Goal {
    double first_step = 1;
    double slope_share = 0.1;  ///< accept once the slope has shrunk to this share
    double relaxation = 1;     ///< then take this share of the step
  };
  /// Moves the point, all but its gradient, and returns the step; 0 if the direction does not descend.
  double move(Point& point, ConstSpan direction, const Goal& goal);
  /// What a step of 1 along the last direction adds to the margins.
  [[nodiscard]] ConstSpan margin_change() const { return change_; }

 private:
  Objective& objective_;
  Vector change_, margins_, derivative_;
};

/// Backtracks from a step of 1 until the objective has fallen from `before`, and returns that step; 0 if none does it.
/// `place(step)` sets the trial's parameters, and returns the change that the slopes predict. It suits a penalty with
/// corners, where each trial takes a product.
double backtrack(Objective& objective, Point& trial, double before, const std::function<double(double)>& place);

}  // namespace sparsefit
