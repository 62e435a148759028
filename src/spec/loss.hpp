#pragma once

#include <cmath>
#include <cstddef>
#include <cstdint>

#include "base/portable.hpp"

namespace sparsefit {

/// The targets are y = ±1 for `logistic`, the class index for `softmax`, and the value for `squared`.
/// A row's margin is x·w + b, except that the squared loss keeps the residual x·w + b − y: subtracting
/// inside the dot product's accumulator loses no digits.
enum class Loss : std::uint8_t { logistic, softmax, squared };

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

/// Writes the softmax of `margins` to `probabilities` (which may alias them) and returns −log p[label].
SPARSEFIT_FORMULA double softmax(const double* margins, std::size_t classes, std::size_t label, double* probabilities) {
  std::size_t top = 0;
  for (std::size_t k = 1; k < classes; ++k) top = margins[k] > margins[top] ? k : top;
  const double peak = margins[top];
  const double deficit = peak - margins[label];
  double rest = 0;
  for (std::size_t k = 0; k < classes; ++k) {
    probabilities[k] = exp(margins[k] - peak);
    if (k != top) rest += probabilities[k];
  }
  for (std::size_t k = 0; k < classes; ++k) probabilities[k] /= 1 + rest;
  return deficit + log1p(rest);
}

/// Turns probabilities into weight · (p − e_label). The label's entry is minus the sum of the others,
/// which stays accurate when p[label] rounds to 1.
SPARSEFIT_FORMULA void softmax_derivative(double* probabilities, std::size_t classes, std::size_t label,
                                          double weight) {
  double others = 0;
  probabilities[label] = 0;
  for (std::size_t k = 0; k < classes; ++k) {
    probabilities[k] *= weight;
    others += probabilities[k];
  }
  probabilities[label] = -others;
}

/// Writes weight · ∂loss/∂margin for one row. `derivative` may alias `margins`.
SPARSEFIT_FORMULA void loss_derivative(Loss loss, const double* margins, std::size_t outputs, double target,
                                       double weight, double* derivative) {
  if (loss == Loss::squared) {
    derivative[0] = weight * margins[0];
  } else if (loss == Loss::logistic) {
    const double tail = exp(-fabs(margins[0]));
    const double likelier = 1 / (1 + tail);
    derivative[0] = weight * (-target * (target * margins[0] > 0 ? tail * likelier : likelier));
  } else {
    const auto label = static_cast<std::size_t>(target);
    softmax(margins, outputs, label, derivative);
    softmax_derivative(derivative, outputs, label, weight);
  }
}

/// weight · loss″ of a one-output loss, recovered from its weighted derivative.
SPARSEFIT_FORMULA double curvature_from_derivative(Loss loss, double derivative, double weight) {
  if (loss == Loss::squared || weight == 0) return weight;
  return fabs(derivative) * larger(1 - fabs(derivative) / weight, 0x1p-53);
}

/// The minimiser of ½(w − value)² + threshold · |w|.
SPARSEFIT_FORMULA double soft_threshold(double value, double threshold) {
  return value - larger(-threshold, smaller(value, threshold));
}

}  // namespace sparsefit
