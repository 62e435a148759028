#pragma once

#include "spec/loss/contract.hpp"

namespace sparsefit {

/// ½ (z − y)². A margin here is the residual z − y.
struct Squared {
  static constexpr LossTraits traits() {
    return {.name = "squared", .labels = Labels::values, .is_quadratic = true, .has_row_step = true, .degree = 2};
  }

  [[nodiscard]] SPARSEFIT_FORMULA Taylor at(double residual, double /*target*/) const {
    return {0.5 * residual * residual, residual, 1};
  }
  [[nodiscard]] SPARSEFIT_FORMULA double curvature(const RowPoint& row) const { return row.weight; }
  [[nodiscard]] SPARSEFIT_FORMULA double mobility(const RowPoint& row) const { return row.weight; }
  [[nodiscard]] SPARSEFIT_FORMULA double feasible(const RowPoint& row) const { return row.derivative; }
  [[nodiscard]] SPARSEFIT_FORMULA double divergence(const RowPoint& row, double theta) const {
    const double difference = row.derivative - theta;
    return 0.5 * difference * (difference / row.weight);
  }
  [[nodiscard]] double predict(double z) const { return z; }

  [[nodiscard]] SPARSEFIT_FORMULA DualRow visit(DualRow row, double z, double target, double q,
                                                double negligible_gap) const {
    const double distance = z - target - row.slope;
    row.gap = 0.5 * distance * distance;
    if (row.gap < negligible_gap) return row;
    const double residual = row.slope + distance / (1 + q);
    return {residual, residual, row.gap, true};
  }
};

}  // namespace sparsefit
