#pragma once

#include "spec/loss/contract.hpp"
#include "spec/loss/probability.hpp"

namespace sparsefit {

/// −log softmax(z)[label]: the logistic loss for more than two classes. A row's derivative is weight · (p − e_label),
/// so it also carries the probabilities p.
struct Softmax {
  static constexpr LossTraits traits() {
    return {.name = "logistic", .labels = Labels::many_classes, .gives_probabilities = true, .has_row_step = true};
  }

  /// Writes the probabilities, which may replace the margins, and returns the loss.
  SPARSEFIT_FORMULA static double probabilities(const double* margins, std::size_t classes, std::size_t label,
                                                double* out) {
    std::size_t top = 0;
    for (std::size_t k = 1; k < classes; ++k) top = margins[k] > margins[top] ? k : top;
    const double peak = margins[top];
    const double deficit = peak - margins[label];
    double rest = 0;
    for (std::size_t k = 0; k < classes; ++k) {
      out[k] = exp(margins[k] - peak);
      if (k != top) rest += out[k];
    }
    for (std::size_t k = 0; k < classes; ++k) out[k] /= 1 + rest;
    return deficit + log1p(rest);
  }

  /// Turns probabilities into the derivative. The label's entry is minus the sum of the others, which stays accurate
  /// when p[label] rounds to 1.
  SPARSEFIT_FORMULA static void to_derivative(double* row, std::size_t classes, std::size_t label, double weight) {
    double others = 0;
    row[label] = 0;
    for (std::size_t k = 0; k < classes; ++k) {
      row[k] *= weight;
      others += row[k];
    }
    row[label] = -others;
  }

  /// Writes the derivative, which may replace the margins, and returns the loss without its weight.
  SPARSEFIT_FORMULA double differentiate(const double* margins, std::size_t classes, std::size_t label, double weight,
                                         double* derivative) const {
    const double value = probabilities(margins, classes, label, derivative);
    to_derivative(derivative, classes, label, weight);
    return value;
  }

  /// Makes a row of a dual point stand for probabilities.
  SPARSEFIT_FORMULA void make_feasible(double* theta, std::size_t classes, std::size_t label, double weight) const {
    double others = 0;
    for (std::size_t k = 0; k < classes; ++k) others += theta[k] = k == label ? 0 : larger(theta[k], 0);
    to_derivative(theta, classes, label, others > weight ? weight / others : 1);
  }

  /// out = weight · (diag p − p pᵀ) · change. A common shift has no effect, so measuring from the label's entry
  /// avoids p[label].
  SPARSEFIT_FORMULA void apply_curvature(const double* derivative, std::size_t classes, std::size_t label,
                                         double weight, const double* change, double* out) const {
    const double base = change[label];
    double mean = 0;
    for (std::size_t k = 0; k < classes; ++k) mean += derivative[k] * (change[k] - base);
    mean = weight > 0 ? mean / weight : 0;
    const double of_label = -larger(weight + derivative[label], 0) * mean;
    for (std::size_t k = 0; k < classes; ++k) out[k] = derivative[k] * (change[k] - base - mean);
    out[label] = of_label;
  }

  /// The Kullback–Leibler divergence of the probabilities of θ = shrink · dual from the model's.
  SPARSEFIT_FORMULA double divergence(const double* margins, const double* derivative, std::size_t classes,
                                      std::size_t label, double weight, const double* dual, double shrink) const {
    double sum = 0;
    double normaliser = 0;
    bool has_normaliser = false;
    for (std::size_t k = 0; k < classes; ++k) {
      const double lift = k == label ? weight : 0;
      const ClassDivergence term{larger(derivative[k] + lift, 0), larger(shrink * dual[k] + lift, 0)};
      if (term.is_near()) {
        sum += term.near();
        continue;
      }
      if (!has_normaliser) normaliser = log_sum_exp(margins, classes);
      has_normaliser = true;
      sum += term.far(weight, margins[k] - normaliser);
    }
    return sum;
  }

  void predict(const double* margins, std::size_t classes, double* out) const {
    probabilities(margins, classes, 0, out);
  }
};

}  // namespace sparsefit
