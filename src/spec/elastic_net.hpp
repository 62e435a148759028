#pragma once

#include <cmath>

#include "base/portable.hpp"

// One weight u under the penalty R(u) = l1 · |u| + l2 · u² / 2, whose L2 part stays in the smooth part of the
// objective.

namespace sparsefit {

/// The minimiser of ½(w − value)² + threshold · |w|.
SPARSEFIT_FORMULA double soft_threshold(double value, double threshold) {
  return value - larger(-threshold, smaller(value, threshold));
}

/// The shortest subgradient of l1 · |u| plus a smooth part with this gradient.
SPARSEFIT_FORMULA double least_slope(double u, double gradient, double l1) {
  return u == 0 ? soft_threshold(gradient, l1) : gradient + copysign(l1, u);
}

/// The weight's part in the duality gap.
struct GapTerms {
  double share;   ///< R(u) + R*(−v) + v · u; vast without L2, unless v is feasible
  double slack;   ///< R(u) + v · u, which bounds the share of a feasible v
  double excess;  ///< dividing v by this makes it feasible: |v| ≤ l1
};

/// For v = (Xᵀθ)ⱼ, which is known to within `noise`. L1 absorbs up to l1 of −v, and L2 pays for the rest.
SPARSEFIT_FORMULA GapTerms gap_terms(double u, double v, double l1, double l2, double noise) {
  constexpr double kLeastL1 = 1e-280;  // leaves room for |v| above the division
  const double absorbed = larger(-l1, smaller(-v, l1));
  // Selections only, no short-circuit logic, so that the CPU loop vectorises.
  const double beyond_l1 = u == 0 ? fabs(v) + noise - l1 : 1;
  const double rest = beyond_l1 > 0 ? fabs(l2 * u + v + absorbed) + noise : 0;
  return {l1 * fabs(u) - absorbed * u + rest * rest / larger(2 * l2, kTiniest),
          l1 * fabs(u) + v * u + noise * fabs(u) + 0.5 * l2 * u * u, (fabs(v) + noise) / larger(l1, kLeastL1)};
}

}  // namespace sparsefit
