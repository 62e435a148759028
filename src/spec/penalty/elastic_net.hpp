#pragma once

#include <cmath>

#include "spec/penalty/contract.hpp"

namespace sparsefit {

/// The minimiser of ½(w − value)² + threshold · |w|.
SPARSEFIT_FORMULA double soft_threshold(double value, double threshold) {
  return value - larger(-threshold, smaller(value, threshold));
}

/// l1 · |u|, which with L2 makes the elastic net.
struct ElasticNet {
  static constexpr PenaltyTraits kTraits{.name = "elastic net", .is_absolute_value = true};

  [[nodiscard]] SPARSEFIT_FORMULA double value(double u, double l1) const { return l1 * fabs(u); }
  [[nodiscard]] SPARSEFIT_FORMULA double prox(double v, double l1) const { return soft_threshold(v, l1); }
  [[nodiscard]] SPARSEFIT_FORMULA double slope(double u, double gradient, double l1) const {
    return u == 0 ? soft_threshold(gradient, l1) : gradient + copysign(l1, u);
  }

  /// L1 absorbs up to l1 of −v, and L2 pays for the rest. No two terms cancel.
  [[nodiscard]] SPARSEFIT_FORMULA GapTerms gap(const WeightDual& weight) const {
    constexpr double kLeastL1 = 1e-280;  // leaves room for |v| above the division
    const auto [u, v, l1, l2, noise] = weight;
    const double absorbed = larger(-l1, smaller(-v, l1));
    // Selections only, no short-circuit logic, so that the CPU loop vectorises.
    const double beyond_l1 = u == 0 ? fabs(v) + noise - l1 : 1;
    const double rest = beyond_l1 > 0 ? fabs(l2 * u + v + absorbed) + noise : 0;
    return {l1 * fabs(u) - absorbed * u + rest * rest / larger(2 * l2, kTiniest),
            l1 * fabs(u) + v * u + noise * fabs(u), (fabs(v) + noise) / larger(l1, kLeastL1)};
  }
};

}  // namespace sparsefit
