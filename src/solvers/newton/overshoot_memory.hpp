#pragma once

#include "objective/objective.hpp"

namespace sparsefit {

/// Keeps Newton-CG's steps from being cut short again and again by the same few rows; see RememberOvershoot.
class OvershootMemory {
 public:
  explicit OvershootMemory(Objective& objective);

  /// The point has moved by `step` of a Newton step that would have added `change` to its margins.
  void note_step(const Point& point, ConstSpan change, double step);
  /// From which to make the next Hessian.
  [[nodiscard]] ConstSpan curvature(const Point& point) const {
    return is_in_use_ ? ConstSpan(curvature_) : objective_.curvature(point);
  }

 private:
  Objective& objective_;
  Vector memory_, curvature_;
  bool is_in_use_ = false;  ///< from the first step that was cut short
};

}  // namespace sparsefit
