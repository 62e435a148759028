#pragma once

#include <cmath>

namespace sparsefit {

/// How far one weight's move may change any margin. Rows far from the boundary have almost no curvature, so the
/// quadratic model alone would throw them across.
class TrustRegion {
 public:
  explicit TrustRegion(bool model_is_exact) : radius_(model_is_exact ? INFINITY : kFirstRadius) {}

  [[nodiscard]] double radius() const { return radius_; }

  /// After a step that the line search had to cut.
  void shrink() { radius_ *= kShrinking; }
  /// After a whole step in which some weight met its bound, and this share of the predicted gain came true.
  void adapt(double ratio) {
    if (ratio < kPoorRatio) shrink();
    if (ratio > kGoodRatio) radius_ *= kGrowth;
  }

 private:
  /// Over this distance, the logistic loss's curvature changes by a factor of up to 20.
  static constexpr double kFirstRadius = 3;
  // The usual factors of trust-region methods. Growth is the slower, since a failed step costs a pass.
  static constexpr double kPoorRatio = 0.25;
  static constexpr double kGoodRatio = 0.9;
  static constexpr double kShrinking = 0.5;
  static constexpr double kGrowth = 1.5;
  double radius_;
};

}  // namespace sparsefit
