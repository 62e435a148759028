#pragma once

#include <concepts>
#include <cstddef>
#include <cstdint>
#include <string_view>

#include "base/portable.hpp"

namespace sparsefit {

/// What a loss's targets are: a value (any, from 0 up, or above 0), ±1 or between, or the class's index.
enum class Labels : std::uint8_t { values, counts, amounts, two_classes, many_classes };

/// What the rest of the program may ask of a loss.
struct LossTraits {
  std::string_view name;  ///< in options and model files
  Labels labels;
  /// The loss is ½ (z − y)². Its Hessian is constant, and its margins hold the residual z − y, since subtracting
  /// inside the dot product's accumulator loses no digits.
  bool is_quadratic = false;
  /// The loss is minus the log-probability of the label, under the sigmoid or the softmax of the margins.
  bool gives_probabilities = false;
  bool has_log_link = false;  ///< it predicts e^z
  bool has_row_step = false;  ///< dual coordinate descent can solve its row problem
  bool is_piecewise = false;  ///< its curvature jumps, so a Newton step says little about the distance left
  bool has_kink = false;      ///< its slope jumps too
  /// If not 0, the loss depends only on z − y, and a unit c of both multiplies it by c to this power.
  int degree = 0;
  /// A row with the exposure e keeps its share of the loss when it is cut in two if its weight is e to this power.
  double exposure_power = 0;
  std::string_view parameter = {};  ///< the option that shapes it, if there is one
  double parameter_value = 0;
  bool has_shares = false;  ///< a label is the share of a row's weight that has the positive one of two classes

  [[nodiscard]] constexpr bool is_classifier() const { return labels >= Labels::two_classes; }
  [[nodiscard]] constexpr bool accepts(double label) const {
    if (has_shares) return label >= 0 && label <= 1;
    return labels == Labels::counts ? label >= 0 : labels != Labels::amounts || label > 0;
  }
  [[nodiscard]] constexpr std::string_view label_range() const {
    if (has_shares) return "shares from 0 to 1";
    return labels == Labels::counts ? "numbers from 0 up" : (labels == Labels::amounts ? "numbers above 0" : "numbers");
  }
};

/// A loss and its first two derivatives in the margin.
struct Taylor {
  double value, slope, curvature;
};

/// A row with one output at the model's point. `derivative` is weight · slope.
struct RowPoint {
  double margin, target, weight, derivative;
};

/// A row's state in dual coordinate descent (see DualState), and whether a visit changed it.
struct DualRow {
  double margin, slope;
  double gap = 0;  ///< the row's share of the duality gap before the visit
  bool moved = false;
};

/// A loss with one output per row.
template <class L>
concept ScalarLoss = requires(const L& loss, double number, const RowPoint& row) {
  { loss.traits() } -> std::same_as<LossTraits>;
  // at(margin, target).
  { loss.at(number, number) } -> std::same_as<Taylor>;
  // curvature(row) is weight · loss″, as a Newton step should take it.
  { loss.curvature(row) } -> std::same_as<double>;
  // mobility(row) is how freely θ = row.derivative may move. Up to once this much keeps it in the conjugate's domain.
  { loss.mobility(row) } -> std::same_as<double>;
  // feasible(row) is the nearest θ in that domain.
  { loss.feasible(row) } -> std::same_as<double>;
  // divergence(row, θ) is weight · [loss(z) + loss*(θ / weight)] − θ · z, or a tight upper bound on that.
  { loss.divergence(row, number) } -> std::same_as<double>;
  // predict(x·w + b) is the fitted label, the positive class's probability or, failing that, the margin.
  { loss.predict(number) } -> std::same_as<double>;
};

/// visit(row, z, target, q, negligible gap) solves t = z − q · (slope(t) − row.slope).
template <class L>
concept HasRowStep = requires(const L& loss, double number, DualRow row) {
  { loss.visit(row, number, number, number, number) } -> std::same_as<DualRow>;
};

/// A loss with an output per class. Softmax documents the formulas.
template <class L>
concept ClassLoss = requires(const L& loss, double* row, std::size_t count, double number) {
  { loss.traits() } -> std::same_as<LossTraits>;
  { loss.differentiate(row, count, count, number, row) } -> std::same_as<double>;
  loss.apply_curvature(row, count, count, number, row, row);
  loss.make_feasible(row, count, count, number);
  { loss.divergence(row, row, count, count, number, row, number) } -> std::same_as<double>;
  loss.predict(row, count, row);
};

}  // namespace sparsefit
