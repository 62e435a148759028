#pragma once

#include <cmath>

#include "backend/operations/terms.hpp"
#include "spec/loss/loss.hpp"

namespace sparsefit {

/// The training rows apart from the matrix, on the device. A `derivative` below is weight · ∂loss/∂margin,
/// which for a classifier is weight · (p − e_label) and so also carries the probabilities p.
struct RowFacts {
  std::size_t rows;
  std::size_t outputs;
  Loss loss;
  const double* targets;
  const double* weights;
  const double* origins = nullptr;  ///< see TrainingRows

  [[nodiscard]] LossTraits traits() const { return traits_of(loss); }
  [[nodiscard]] SPARSEFIT_FORMULA std::size_t label(std::size_t row) const {
    return static_cast<std::size_t>(targets[row]);
  }
  [[nodiscard]] SPARSEFIT_FORMULA RowPoint point(std::size_t row, double margin, double derivative) const {
    return {margin, targets[row], weights[row], derivative};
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
    margins[i] = intercepts[i - row * at.outputs] - (at.origins == nullptr ? 0 : at.origins[i]);
    return {};
  }
};

/// The `curvature` that the operations below take: for one output, weight · loss″ or the mobility of a dual point.
/// For softmax it is the derivative itself, and this is not needed.
struct RowCurvature : RowOperation {
  const double* margins;
  const double* derivative;
  bool is_mobility;
  double* out;
  template <class L>
  SPARSEFIT_FORMULA NoTerms operator()(const L& loss, std::size_t row, std::size_t /*same*/) const {
    if constexpr (ScalarLoss<L>) {
      const RowPoint point = at.point(row, margins[row], derivative[row]);
      out[row] = is_mobility ? loss.mobility(point) : loss.curvature(point);
    }
    return {};
  }
};

/// out = weight · ∂²loss/∂margin² · change, row by row. A stride of 0 gives every row the same change.
struct ApplyCurvature : RowOperation {
  const double* curvature;
  const double* change;
  std::size_t change_stride;
  double* out;
  template <class L>
  SPARSEFIT_FORMULA NoTerms operator()(const L& loss, std::size_t row, std::size_t /*same*/) const {
    const double* delta = change + row * change_stride;
    if constexpr (ScalarLoss<L>) {
      out[row] = curvature[row] * delta[0];
    } else {
      const std::size_t first = row * at.outputs;
      loss.apply_curvature(curvature + first, at.outputs, at.label(row), at.weights[row], delta, out + first);
    }
    return {};
  }
};

/// The diagonal of each row's weighted second derivative.
struct CurvatureDiagonal {
  RowFacts at;
  const double* curvature;
  double* out;
  [[nodiscard]] Extent extent() const { return {at.rows, at.outputs}; }
  SPARSEFIT_FORMULA NoTerms operator()(std::size_t row, std::size_t i) const {
    out[i] = at.outputs > 1 ? class_variance(curvature[i], at.weights[row]) : curvature[i];
    return {};
  }
};

/// Adds `change` to a dual point, as far as the domain of the loss's conjugate allows.
struct MoveDual : RowOperation {
  const double* change;
  double* dual;
  template <class L>
  SPARSEFIT_FORMULA NoTerms operator()(const L& loss, std::size_t row, std::size_t /*same*/) const {
    if constexpr (ScalarLoss<L>) {
      dual[row] = loss.feasible(at.point(row, 0, dual[row] + change[row]));
    } else {
      const std::size_t first = row * at.outputs;
      for (std::size_t i = first; i < first + at.outputs; ++i) dual[i] += change[i];
      loss.make_feasible(dual + first, at.outputs, at.label(row), at.weights[row]);
    }
    return {};
  }
};

/// The loss's share of the duality gap, loss(z) + loss*(θ) − θ·z, at θ = shrink · dual.
/// Also returns Σ θ² / weight, from which the rounding error of Xᵀθ is judged.
struct Divergence : RowOperation {
  const double* margins;
  const double* derivative;
  const double* dual;
  double shrink;

  template <class L>
  SPARSEFIT_FORMULA Terms<2> operator()(const L& loss, std::size_t row, std::size_t /*same*/) const {
    const double weight = at.weights[row];
    if (weight == 0) return {};
    if constexpr (ScalarLoss<L>) {
      const double theta = shrink * dual[row];
      return {{loss.divergence(at.point(row, margins[row], derivative[row]), theta), theta * (theta / weight)}};
    } else {
      const std::size_t first = row * at.outputs;
      const double own = dual[first + at.label(row)];  // as large as all the others together
      return {{loss.divergence(margins + first, derivative + first, at.outputs, at.label(row), weight, dual + first,
                               shrink),
               2 * own * (own / weight)}};
    }
  }
};

}  // namespace sparsefit
