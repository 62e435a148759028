#pragma once

#include <span>

#include "backend/backend.hpp"

namespace sparsefit {

/// A weight as a function of its part of the dual point, under an L1 penalty and limits.
struct WeightRule {
  double threshold = 0;
  Interval limits;

  [[nodiscard]] double operator()(double sum) const { return limits.clamp(soft_threshold(sum, threshold)); }
};

/// The state of dual coordinate descent. Each row keeps a dual margin t and g = ∂loss/∂margin at t, and
///     weights = −Σᵢ rowᵢ · weightᵢ · gᵢ / l2.
/// Visiting a row with margin z solves t = z − q · (g(t) − g_old), where q = weight · ‖row‖² / l2.
struct DualState {
  TrainingRows rows;  ///< all sparse
  double l2 = 0;
  double bias_square = 0;  ///< the intercept acts as a feature whose value squared is this
  /// Each of so many ranks acts as if all others moved the weights as it does. Their mean is then right (CoCoA+).
  double ranks = 1;
  double* weights = nullptr;
  double* margins = nullptr;    ///< t, or see Boxed::visit; NaN in a row's first place before its first visit
  double* slopes = nullptr;     ///< g; for softmax the probabilities, g + e_label
  double* norms = nullptr;      ///< ‖row‖²; negative before the first visit
  float* gaps = nullptr;        ///< receives each visited row's share of the estimate
  std::size_t bucket_rows = 1;  ///< neighbours visited together, so that a random order still reads memory in runs
  double negligible_gap = 0;    ///< a row whose own gap is below this is left as it is
  double overstep = 1;          ///< q is divided by this; below 2, a step on a piecewise loss still gains
  /// If there is a rule per column, `sums` takes the place of the weights above, and the weights follow from it.
  const WeightRule* rules = nullptr;
  double* sums = nullptr;
};

/// Visits each bucket's rows, and returns an estimate of the duality gap summed over them as they were found.
double dual_sweep(const DualState& state, std::span<const std::uint64_t> buckets);

}  // namespace sparsefit
