#pragma once

#include "spec/loss/contract.hpp"
#include "spec/loss/probability.hpp"

namespace sparsefit {

/// The target of a row of which this share is positive.
SPARSEFIT_FORMULA double target_of_share(double share) { return 2 * share - 1; }
/// A row's own class, ±1, is the one with the larger share. The other is the wrong one.
SPARSEFIT_FORMULA double own_class(double target) { return copysign(1.0, target); }
SPARSEFIT_FORMULA double wrong_share(double target) { return 0.5 - 0.5 * fabs(target); }

/// log(1 + exp(−y z)) for y = ±1. A target between those mixes the two, so k successes out of n trials are one row with
/// the target 2 k / n − 1 and the weight n, and cost what the n single rows would. Such a row still counts as one
/// observation, and its deviance is 2 n · (at(z).value − least(target)); see unit_deviance.
struct Logistic {
  bool has_shares = false;  ///< only says how labels are read; the formulas take any target

  [[nodiscard]] constexpr LossTraits traits() const {
    return {.name = "logistic",
            .labels = Labels::two_classes,
            .gives_probabilities = true,
            .has_row_step = true,
            .has_shares = has_shares};
  }

  /// The loss of the saturated model: the entropy of the shares.
  static double least(double target) {
    const double share = wrong_share(target);
    return share > 0 ? -share * log(share) - (1 - share) * log1p(-share) : 0;
  }
  /// weight · the probability of the wrong class, at which the row has this derivative.
  SPARSEFIT_FORMULA static double wrong_mass(const RowPoint& row, double derivative) {
    return row.weight * wrong_share(row.target) - own_class(row.target) * derivative;
  }

  [[nodiscard]] SPARSEFIT_FORMULA Taylor at(double margin, double target) const {
    const double against = -own_class(target);
    const double share = wrong_share(target);
    const double exponent = against * margin;
    const double tail = exp(-fabs(exponent));
    const double likelier = 1 / (1 + tail);
    return {larger(exponent, 0) - share * exponent + log1p(tail),
            against * ((exponent < 0 ? tail * likelier : likelier) - share), tail * likelier * likelier};
  }
  [[nodiscard]] SPARSEFIT_FORMULA double curvature(const RowPoint& row) const {
    const double rounding = 0x1p-53 * row.weight * wrong_share(row.target);
    return class_variance(larger(fabs(wrong_mass(row, row.derivative)), rounding), row.weight);
  }
  [[nodiscard]] SPARSEFIT_FORMULA double mobility(const RowPoint& row) const { return curvature(row); }
  [[nodiscard]] SPARSEFIT_FORMULA double feasible(const RowPoint& row) const {
    const double against = -own_class(row.target);
    const double given = row.weight * wrong_share(row.target);
    return against * larger(smaller(against * row.derivative, row.weight - given), 0 - given);
  }
  /// The Kullback–Leibler divergence of the dual point's two probabilities from the model's.
  [[nodiscard]] SPARSEFIT_FORMULA double divergence(const RowPoint& row, double theta) const {
    const double agreement = own_class(row.target) * row.margin;
    const ClassDivergence wrong{fabs(wrong_mass(row, row.derivative)), fabs(wrong_mass(row, theta))};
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
    const double against = -own_class(target);
    const double old = against * row.slope + wrong_share(target);
    row.gap = 0.5 * fabs(old) * (1 - fabs(old)) * drift * drift;
    if (row.gap < negligible_gap && fabs(drift) < 1) return row;

    const double c = against * z + q * old;
    const bool is_first = std::isnan(row.margin);
    double u = against * (is_first ? z : row.margin);
    double p = is_first ? sigmoid(u) : old;
    const double distance = against * z - u;
    for (int round = 0; round < kMostRounds; ++round) {
      const double newton = u - (u + q * p - c) / (1 + q * p * (1 - p));
      const double next = 2 * c < q ? smaller(newton, 0) : larger(newton, 0);
      const bool settled = fabs(next - u) < kShortStep;
      u = next;
      p = 1 / (1 + exp(smaller(-u, kLargestExponent)));
      if (settled) break;
    }
    const double bend = (p * (1 - p) + old * (1 - old)) / 2;
    return {against * u, against * (p - wrong_share(target)), is_first ? p : 0.5 * bend * distance * distance, true};
  }
};

}  // namespace sparsefit
