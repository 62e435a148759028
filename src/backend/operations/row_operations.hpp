#pragma once

#include <cmath>

#include "backend/operations/terms.hpp"
#include "spec/loss.hpp"

namespace sparsefit {

/// The training rows apart from the matrix, on the device. A `derivative` below is weight · ∂loss/∂margin,
/// which for a classifier is weight · (p − e_label) and so also carries the probabilities p.
struct RowFacts {
  std::size_t rows;
  std::size_t outputs;
  Loss loss;
  const double* targets;
  const double* weights;

  [[nodiscard]] SPARSEFIT_FORMULA std::size_t label(std::size_t row) const {
    return static_cast<std::size_t>(targets[row]);
  }
};

struct RowOperation {
  RowFacts at;
  [[nodiscard]] Extent extent() const { return {at.rows, 1}; }
};

/// The margins of a model with no weights.
struct NullMargins {
  RowFacts at;
  const double* intercepts;
  double* margins;
  [[nodiscard]] Extent extent() const { return {at.rows, at.outputs}; }
  SPARSEFIT_FORMULA NoTerms operator()(std::size_t row, std::size_t i) const {
    margins[i] = intercepts[i - row * at.outputs] - (at.loss == Loss::squared ? at.targets[row] : 0);
    return {};
  }
};

/// out = weight · ∂²loss/∂margin² · change, row by row. A stride of 0 gives every row the same change.
struct ApplyCurvature : RowOperation {
  const double* derivative;
  const double* change;
  std::size_t change_stride;
  double* out;
  SPARSEFIT_FORMULA NoTerms operator()(std::size_t row, std::size_t /*same*/) const {
    const double* delta = change + row * change_stride;
    const double weight = at.weights[row];
    if (at.loss != Loss::softmax) {
      out[row] = curvature_from_derivative(at.loss, derivative[row], weight) * delta[0];
      return {};
    }
    // (diag p − p pᵀ) ignores a common shift, and measuring from the label's entry avoids using p[label].
    const double* mass = derivative + row * at.outputs;
    double* result = out + row * at.outputs;
    const std::size_t label = at.label(row);
    const double base = delta[label];
    double mean = 0;
    for (std::size_t k = 0; k < at.outputs; ++k) mean += mass[k] * (delta[k] - base);
    mean = weight > 0 ? mean / weight : 0;
    const double of_label = -larger(weight + mass[label], 0) * mean;
    for (std::size_t k = 0; k < at.outputs; ++k) result[k] = mass[k] * (delta[k] - base - mean);
    result[label] = of_label;
    return {};
  }
};

/// The diagonal of each row's weighted second derivative.
struct CurvatureDiagonal {
  RowFacts at;
  const double* derivative;
  double* out;
  [[nodiscard]] Extent extent() const { return {at.rows, at.outputs}; }
  SPARSEFIT_FORMULA NoTerms operator()(std::size_t row, std::size_t i) const {
    out[i] = curvature_from_derivative(at.loss, derivative[i], at.weights[row]);
    return {};
  }
};

/// The loss's share of the duality gap, loss(z) + loss*(θ) − θ·z, at θ = shrink · dual. For a classifier it is
/// (a tight upper bound on) the Kullback–Leibler divergence of the dual's probabilities q from the model's p.
/// Also returns Σ θ² / weight, from which the rounding error of Xᵀθ is judged.
struct Divergence : RowOperation {
  const double* margins;
  const double* derivative;
  const double* dual;
  double shrink;

  SPARSEFIT_FORMULA Terms<2> operator()(std::size_t row, std::size_t /*same*/) const {
    const double weight = at.weights[row];
    if (weight == 0) return {};
    if (at.loss == Loss::softmax) return of_softmax(row, weight);
    const double theta = shrink * dual[row];
    const double size = theta * (theta / weight);
    if (at.loss == Loss::squared) {
      const double difference = derivative[row] - theta;
      return {{0.5 * difference * (difference / weight), size}};
    }
    const double p = fabs(derivative[row]);
    const double q = fabs(theta);
    const double agreement = at.targets[row] * margins[row];
    const double wrong = is_near(p, q) ? near(p, q) : far(p, q, weight, -softplus(agreement));
    const double p_right = larger(weight - p, 0);
    const double q_right = larger(weight - q, 0);
    const double right =
        is_near(p_right, q_right) ? near(p_right, q_right) : far(p_right, q_right, weight, -softplus(-agreement));
    return {{wrong + right, size}};
  }

 private:
  SPARSEFIT_FORMULA static bool is_near(double p, double q) { return q <= 2 * p; }
  /// q log(q/p) − q + p ≤ (q − p)² / (p + min(p, q)), with equal leading terms.
  SPARSEFIT_FORMULA static double near(double p, double q) {
    return (q - p) * ((q - p) / larger(p + smaller(p, q), 1e-300));
  }
  SPARSEFIT_FORMULA static double far(double p, double q, double weight, double log_p) {
    return larger(q * (log(q / weight) - log_p) - q + p, 0);
  }

  [[nodiscard]] SPARSEFIT_FORMULA Terms<2> of_softmax(std::size_t row, double weight) const {
    const std::size_t first = row * at.outputs;
    const std::size_t label = at.label(row);
    double sum = 0;
    double normaliser = 0;
    bool has_normaliser = false;
    for (std::size_t k = 0; k < at.outputs; ++k) {
      const double lift = k == label ? weight : 0;
      const double p = larger(derivative[first + k] + lift, 0);
      const double q = larger(shrink * dual[first + k] + lift, 0);
      if (is_near(p, q)) {
        sum += near(p, q);
        continue;
      }
      if (!has_normaliser) normaliser = log_sum_exp(margins + first, at.outputs);
      has_normaliser = true;
      sum += far(p, q, weight, margins[first + k] - normaliser);
    }
    return {{sum, 2 * dual[first + label] * (dual[first + label] / weight)}};
  }
};

/// Counts the weighted rows whose own class does not strictly win.
struct CountMistakes : RowOperation {
  const double* margins;
  SPARSEFIT_FORMULA Terms<1> operator()(std::size_t row, std::size_t /*same*/) const {
    constexpr double kClear = 1e-6;  // so that a tie tipped by rounding is no win
    const double* z = margins + row * at.outputs;
    bool wins = at.loss == Loss::softmax || at.targets[row] * z[0] > kClear;
    if (at.loss == Loss::softmax) {
      const std::size_t label = at.label(row);
      for (std::size_t k = 0; k < at.outputs; ++k) wins = wins && (k == label || z[label] > z[k] + kClear);
    }
    return {{wins || at.weights[row] == 0 ? 0.0 : 1.0}};
  }
};

/// How a change of the margins moves each row's own class against the others.
struct ClassGains : RowOperation {
  enum Result : unsigned char {
    gaining,       ///< Σ weight · p · gain² over the wrong classes that fall behind
    losing,        ///< the same over those that catch up
    largest_gain,  ///< in either direction
  };
  const double* derivative;
  const double* change;
  SPARSEFIT_FORMULA Terms<2, 1> operator()(std::size_t row, std::size_t /*same*/) const {
    Terms<2, 1> terms{};
    const std::size_t first = row * at.outputs;
    for (std::size_t i = first; i < first + at.outputs && at.weights[row] > 0; ++i) {
      const double gain =
          at.loss == Loss::softmax ? change[first + at.label(row)] - change[i] : at.targets[row] * change[i];
      const double square = fabs(derivative[i]) * gain * gain;
      terms.value[gaining] += gain > 0 ? square : 0;
      terms.value[losing] += gain < 0 ? square : 0;
      terms.value[largest_gain] = larger(terms.value[largest_gain], fabs(gain));
    }
    return terms;
  }
};

/// A Newton step that changes the margins by `change` scales each probability p by about 1 + t. Where that
/// nearly wipes out a wrong class, the quadratic model says nothing, so this removes the class from the row by
/// moving `margins`, which can only lower the loss.
struct DropSaturated : RowOperation {
  enum Result : unsigned char { dropped, wiped_out };  ///< classes removed; rows whose own class would vanish
  const double* derivative;
  const double* change;
  double* margins;
  SPARSEFIT_FORMULA Terms<2> operator()(std::size_t row, std::size_t /*same*/) const {
    constexpr double kLimit = -0.9;
    constexpr double kBeyondExp = 2000;
    const double weight = at.weights[row];
    if (weight == 0) return {};
    if (at.loss == Loss::logistic) {
      const double wrong = fabs(derivative[row]) / weight;
      const double gain = at.targets[row] * change[row];
      const bool drop = wrong > 0 && -(1 - wrong) * gain < kLimit;
      if (drop) margins[row] = at.targets[row] * (fabs(margins[row]) + kBeyondExp);
      return {{drop ? 1.0 : 0.0, wrong * gain < kLimit ? 1.0 : 0.0}};
    }
    const std::size_t first = row * at.outputs;
    const std::size_t label = at.label(row);
    const double base = change[first + label];
    double mean = 0;
    for (std::size_t k = 0; k < at.outputs; ++k) mean += derivative[first + k] / weight * (change[first + k] - base);
    double count = 0;
    for (std::size_t k = 0; k < at.outputs; ++k) {
      if (derivative[first + k] <= 0 || change[first + k] - base - mean >= kLimit) continue;
      margins[first + k] = smaller(margins[first + k], margins[first + label]) - kBeyondExp;
      ++count;
    }
    return {{count, -mean < kLimit ? 1.0 : 0.0}};
  }
};

}  // namespace sparsefit
