#pragma once

#include "spec/loss/contract.hpp"
#include "spec/loss/probability.hpp"

namespace sparsefit {

/// log(1 + exp(−y z)) for y = ±1.
struct Logistic {
  static constexpr LossTraits traits() {
    return {.name = "logistic", .labels = Labels::two_classes, .gives_probabilities = true, .has_row_step = true};
  }

  [[nodiscard]] SPARSEFIT_FORMULA Taylor at(double margin, double target) const {
    const double exponent = -target * margin;
    const double tail = exp(-fabs(exponent));
    const double likelier = 1 / (1 + tail);
    return {larger(exponent, 0) + log1p(tail), -target * (exponent < 0 ? tail * likelier : likelier),
            tail * likelier * likelier};
  }
  [[nodiscard]] SPARSEFIT_FORMULA double curvature(const RowPoint& row) const {
    return class_variance(row.derivative, row.weight);
  }
  [[nodiscard]] SPARSEFIT_FORMULA double mobility(const RowPoint& row) const { return curvature(row); }
  [[nodiscard]] SPARSEFIT_FORMULA double feasible(const RowPoint& row) const {
    return -row.target * larger(smaller(-row.target * row.derivative, row.weight), 0);
  }
  /// The Kullback–Leibler divergence of the dual point's two probabilities from the model's.
  [[nodiscard]] SPARSEFIT_FORMULA double divergence(const RowPoint& row, double theta) const {
    const double agreement = row.target * row.margin;
    const ClassDivergence wrong{fabs(row.derivative), fabs(theta)};
    const ClassDivergence right{larger(row.weight - wrong.p, 0), larger(row.weight - wrong.q, 0)};
    return (wrong.is_near() ? wrong.near() : wrong.far(row.weight, -softplus(agreement))) +
           (right.is_near() ? right.near() : right.far(row.weight, -softplus(-agreement)));
  }
  [[nodiscard]] double predict(double z) const { return sigmoid(z); }

  /// In the log-odds u of the wrong class, the row problem is u + q σ(u) = c. That is convex left of 0 and concave
  /// right of it, so Newton's method is safe on the side that holds the root.
  [[nodiscard]] SPARSEFIT_FORMULA DualRow visit(DualRow row, double z, double target, double q,
                                                double negligible_gap) const {
    constexpr int kMostRounds = 100;  // far from the root, a round moves u by about 1
    constexpr double kLargestExponent = 700;
    // Within a distance of 1 the curvature is about constant. Comparisons with a NaN margin are false.
    const double drift = z - row.margin;
    row.gap = 0.5 * fabs(row.slope) * (1 - fabs(row.slope)) * drift * drift;
    if (row.gap < negligible_gap && fabs(drift) < 1) return row;

    const double old = -target * row.slope;
    const double c = -target * z + q * old;
    const bool is_first = std::isnan(row.margin);
    double u = -target * (is_first ? z : row.margin);
    double p = is_first ? sigmoid(u) : old;
    const double distance = -target * z - u;
    for (int round = 0; round < kMostRounds; ++round) {
      const double newton = u - (u + q * p - c) / (1 + q * p * (1 - p));
      const double next = 2 * c < q ? smaller(newton, 0) : larger(newton, 0);
      const bool settled = fabs(next - u) < kShortStep;
      u = next;
      p = 1 / (1 + exp(smaller(-u, kLargestExponent)));
      if (settled) break;
    }
    const double bend = (p * (1 - p) + old * (1 - old)) / 2;
    return {-target * u, -target * p, is_first ? p : 0.5 * bend * distance * distance, true};
  }
};

}  // namespace sparsefit
