#pragma once

namespace sparsefit {

/// Σ factor · (l1 · |w| + l2 · w² / 2) over the weights.
struct Penalty {
  double l1 = 0;
  double l2 = 0;
  /// For the null model: every weight with a factor is held at 0, or as near to it as its limits allow.
  bool holds_weights = false;
  bool has_limits = false;
  bool spares_features = false;  ///< some have the factor 0

  /// Whether weights can come to rest at a place where the gradient is not zero.
  [[nodiscard]] bool has_corners() const { return l1 > 0 || has_limits; }
  [[nodiscard]] bool is_none() const { return l1 == 0 && l2 == 0; }
};

}  // namespace sparsefit
