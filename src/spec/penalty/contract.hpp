#pragma once

#include <concepts>
#include <string_view>

#include "base/portable.hpp"

namespace sparsefit {

struct PenaltyTraits {
  std::string_view name;
  /// The shape is exactly l1 · |u|. Every solver but proximal gradient, and the gap from a Newton step, build on that.
  bool is_absolute_value;
};

/// One weight u, its penalty factors, and v = (Xᵀθ)ⱼ, which is known to within `noise`.
struct WeightDual {
  double u, v, l1, l2, noise;
};

/// One weight's part in the duality gap, where R(u) is the shape plus l2 · u² / 2.
struct GapTerms {
  double share;   ///< R(u) + R*(−v) + v · u; vast without L2, unless v is feasible
  double slack;   ///< shape(u) + v · u, which is the share without L2 for a feasible v
  double excess;  ///< dividing v by this makes it feasible
};

/// The part of a weight's penalty that is not smooth. L2 stays in the smooth part of the objective.
template <class P>
concept PenaltyFormulas = requires(const P& shape, double number, const WeightDual& weight) {
  { P::kTraits } -> std::convertible_to<PenaltyTraits>;
  // value(u, l1).
  { shape.value(number, number) } -> std::same_as<double>;
  // prox(v, l1) minimises ½ (u − v)² + value(u, l1).
  { shape.prox(number, number) } -> std::same_as<double>;
  // slope(u, gradient, l1) is the shortest subgradient of a smooth part plus the shape.
  { shape.slope(number, number, number) } -> std::same_as<double>;
  { shape.gap(weight) } -> std::same_as<GapTerms>;
};

}  // namespace sparsefit
