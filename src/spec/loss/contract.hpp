#pragma once

#include <concepts>
#include <cstddef>
#include <cstdint>
#include <string_view>

#include "base/portable.hpp"

namespace sparsefit {

/// What a loss's targets are: the value itself, ±1, or the class's index.
enum class Labels : std::uint8_t { values, two_classes, many_classes };

/// What the rest of the program may ask of a loss. No member has a default, so that each loss states them all.
struct LossTraits {
  std::string_view name;  ///< in options and model files
  Labels labels;
  /// The loss is ½ (z − y)². Its Hessian is constant, its labels can be rescaled exactly, and its margins hold the
  /// residual z − y, since subtracting inside the dot product's accumulator loses no digits.
  bool is_quadratic;
  /// The loss is minus the log-probability of the label, under the sigmoid or the softmax of the margins.
  bool gives_probabilities;
  /// Dual coordinate descent can solve its row problem.
  bool has_row_step;

  [[nodiscard]] constexpr bool is_classifier() const { return labels != Labels::values; }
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
  // at(margin, target).
  { loss.at(number, number) } -> std::same_as<Taylor>;
  // curvature(derivative, target, weight) is weight · loss″ where weight · loss′ is `derivative`. Dual points and
  // remembered overshoots have a slope but no margin.
  { loss.curvature(number, number, number) } -> std::same_as<double>;
  // divergence(row, θ) is weight · [loss(z) + loss*(θ / weight)] − θ · z, or a tight upper bound on that.
  { loss.divergence(row, number) } -> std::same_as<double>;
  // predict(x·w + b) is the expected label, or the positive class's probability.
  { loss.predict(number) } -> std::same_as<double>;
} && (L::kTraits.is_classifier() || requires(const L& loss, double number) {
                       // margin_for(mean label) is the best intercept of a model with no weights.
                       { loss.margin_for(number) } -> std::same_as<double>;
                       { loss.accepts(number) } -> std::same_as<bool>;
                     }) && (!L::kTraits.has_row_step || requires(const L& loss, double number, DualRow row) {
                       // visit(row, z, target, q, negligible gap) solves t = z − q · (slope(t) − row.slope).
                       { loss.visit(row, number, number, number, number) } -> std::same_as<DualRow>;
                     });

/// A loss with an output per class. Softmax documents the formulas.
template <class L>
concept ClassLoss = L::kTraits.labels == Labels::many_classes &&
                    requires(const L& loss, double* row, std::size_t count, double number) {
                      { loss.differentiate(row, count, count, number, row) } -> std::same_as<double>;
                      { loss.curvature(number, number, number) } -> std::same_as<double>;
                      loss.apply_curvature(row, count, count, number, row, row);
                      { loss.divergence(row, row, count, count, number, row, number) } -> std::same_as<double>;
                      loss.predict(row, count, row);
                    };

}  // namespace sparsefit
