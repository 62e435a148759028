#pragma once

#include "spec/loss/contract.hpp"
#include "spec/loss/log_link.hpp"
#include "spec/loss/probability.hpp"

namespace sparsefit {

/// Half the deviance of counts with the mean μ = e^z and the variance μ + μ² / θ. It is the logistic loss of y
/// successes and θ failures, whose chances are p = μ / (μ + θ) and q = 1 − p.
struct NegativeBinomial {
  static constexpr double kLeastTheta = 1e-8;
  static constexpr double kLargestTheta = 1e15;
  /// A count below this is as good as 0, and dividing by it could overflow.
  static constexpr double kLeastCount = 1e-150;

  double theta = 1;

  [[nodiscard]] constexpr LossTraits traits() const {
    return {.name = "negative-binomial",
            .labels = Labels::counts,
            .has_log_link = true,
            .parameter = "theta",
            .parameter_value = theta};
  }

  [[nodiscard]] SPARSEFIT_FORMULA Taylor at(double z, double y) const {
    const double odds = z - log(theta);
    const double tail = exp(-smaller(fabs(odds), kLargestLogMean));
    const double likelier = 1 / (1 + tail);
    const double p = odds < 0 ? tail * likelier : likelier;
    const double q = odds < 0 ? likelier : tail * likelier;
    const double all = y + theta;
    // Where the chances are cut off, the loss goes on as a line.
    const double beyond = larger(fabs(odds) - kLargestLogMean, 0) * (odds < 0 ? y : theta);
    return {misfit(y, all * p) + misfit(theta, all * q) + beyond, theta * p - y * q, all * p * q};
  }
  [[nodiscard]] SPARSEFIT_FORMULA double curvature(const RowPoint& row) const {
    const double tail = exp(-smaller(fabs(row.margin - log(theta)), kLargestLogMean));
    return row.weight * (row.target + theta) * tail / ((1 + tail) * (1 + tail));
  }
  [[nodiscard]] SPARSEFIT_FORMULA double mobility(const RowPoint& row) const {
    if (row.weight == 0) return 0;
    const double slope = row.derivative / row.weight;
    return row.weight * larger(row.target + slope, 0) * larger(theta - slope, 0) / (row.target + theta);
  }
  [[nodiscard]] SPARSEFIT_FORMULA double feasible(const RowPoint& row) const {
    return larger(smaller(row.derivative, row.weight * theta), -row.weight * row.target);
  }
  /// The Kullback–Leibler divergence of the dual point's successes and failures from the model's.
  [[nodiscard]] SPARSEFIT_FORMULA double divergence(const RowPoint& row, double dual) const {
    const double odds = row.margin - log(theta);
    const double all = row.target + theta;
    const double change = (dual - row.derivative) / row.weight;
    return row.weight * (entropy(all, odds, change) + entropy(all, -odds, -change));
  }
  [[nodiscard]] double predict(double z) const { return exp(z); }

  /// The log-likelihood of the count y at the mean y. At any margin, it is this less the loss.
  [[nodiscard]] double saturated_log_likelihood(double y) const {
    if (y == 0) return 0;
    return std::lgamma(y + theta) - std::lgamma(theta) - std::lgamma(y + 1) - y * log1p(theta / y) -
           theta * log1p(y / theta);
  }

 private:
  /// count · (r − 1 − log r) for r = fitted / count.
  SPARSEFIT_FORMULA static double misfit(double count, double fitted) {
    if (count < kLeastCount) return fitted;
    const double ratio = fitted / count;
    return count * larger(ratio - 1 - log(ratio), 0);
  }
  SPARSEFIT_FORMULA static double entropy(double all, double odds, double change) {
    const double mass = all * sigmoid(odds);
    const ClassDivergence term{mass, larger(mass + change, 0)};
    return term.is_near() ? term.near() : term.far(all, -softplus(-odds));
  }
};

}  // namespace sparsefit
