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

/// Backtracking for objectives with L1, where the step is projected so that no weight crosses zero.
class OrthantSearch {
 public:
  explicit OrthantSearch(Objective& objective) : objective_(objective), trial_(objective.make_point()) {}

  /// Moves the point, all but its gradient, and returns the step; 0 if no step lowers the objective.
  double move(Point& point, ConstSpan pseudo_gradient, ConstSpan direction, double first_step);
  /// After a move, the point as it was.
  [[nodiscard]] const Point& previous() const { return trial_; }

 private:
  Objective& objective_;
  Point trial_;
};

}  // namespace sparsefit
