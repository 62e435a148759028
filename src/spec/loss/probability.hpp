#pragma once

#include <cmath>
#include <cstddef>

#include "base/portable.hpp"

namespace sparsefit {

/// log(1 + eᵗ) without overflow.
SPARSEFIT_FORMULA double softplus(double t) { return larger(t, 0) + log1p(exp(-fabs(t))); }

/// 1 / (1 + e⁻ᵗ), with full relative accuracy on both tails.
SPARSEFIT_FORMULA double sigmoid(double t) {
  const double tail = exp(-fabs(t));
  return (t >= 0 ? 1 : tail) / (1 + tail);
}

SPARSEFIT_FORMULA double log_sum_exp(const double* margins, std::size_t classes) {
  double peak = margins[0];
  for (std::size_t k = 1; k < classes; ++k) peak = larger(peak, margins[k]);
  double sum = 0;
  for (std::size_t k = 0; k < classes; ++k) sum += exp(margins[k] - peak);
  return peak + log(sum);
}

/// weight · p · (1 − p), from weight · p or weight · (1 − p) with either sign. The floor is the rounding of 1 − p.
SPARSEFIT_FORMULA double class_variance(double mass, double weight) {
  return weight == 0 ? 0 : fabs(mass) * larger(1 - fabs(mass) / weight, 0x1p-53);
}

/// One class's term of the Kullback–Leibler divergence, q log(q/p) − q + p, for masses p and q that include the row's
/// weight. Up to q = 2p, a rational upper bound with the same leading term avoids the cancellation.
struct ClassDivergence {
  double p, q;

  [[nodiscard]] SPARSEFIT_FORMULA bool is_near() const { return q <= 2 * p; }
  [[nodiscard]] SPARSEFIT_FORMULA double near() const {
    return (q - p) * ((q - p) / larger(p + smaller(p, q), kTiniest));
  }
  /// Takes log(p / weight) from the margins, since p itself may have underflowed.
  [[nodiscard]] SPARSEFIT_FORMULA double far(double weight, double log_p) const {
    return larger(q * (log(q / weight) - log_p) - q + p, 0);
  }
};

/// A Newton step on a row problem that is shorter than this leaves an error that the next epoch removes anyway.
constexpr double kShortStep = 0.3;

}  // namespace sparsefit
