#pragma once

#include "backend/operations/parameter_operations.hpp"
#include "backend/operations/row_operations.hpp"

namespace sparsefit {

/// Chooses the weights that a Newton step may move, and the side of zero that each is taken to be on:
/// `sides` becomes ±1 for those and 0 for the rest. A weight at zero joins when `probe`, a gradient, exceeds
/// its L1 factor. Writes the gradient of that smooth problem, and returns how many joined.
struct FreeSet : ParameterOperation {
  const double* parameters;
  const double* gradient;
  const double* probe;
  double* sides;
  double* free_gradient;
  SPARSEFIT_FORMULA Terms<1> operator()(std::size_t j, std::size_t i) const {
    const double u = parameters[i];
    const bool joins = sides[i] == 0 && at.scale[j] > 0 && (u != 0 || fabs(probe[i]) >= at.l1[j]);
    const double side = joins ? copysign(1.0, u != 0 ? u : -probe[i]) : sides[i];
    sides[i] = side;
    free_gradient[i] = side == 0 ? 0 : gradient[i] + side * at.l1[j];
    return {{joins ? 1.0 : 0.0}};
  }
};

/// An unsolved residual r of a Newton system may hide up to Σ r² / (least curvature). This gives that doubt as a
/// parabola along the line from `smoothed` to `residual`.
struct ResidualDoubt : ParameterOperation {
  enum Result : unsigned char { at_smoothed, half_slope, half_curvature };
  const double* smoothed;
  const double* residual;
  double floor;  ///< the least curvature of a parameter without L2
  SPARSEFIT_FORMULA Terms<3> operator()(std::size_t j, std::size_t i) const {
    const double weight = 1 / larger(at.l2[j], floor);
    const double difference = residual[i] - smoothed[i];
    return {{weight * smoothed[i] * smoothed[i], weight * smoothed[i] * difference, weight * difference * difference}};
  }
};

/// 1 / (share · the loss's curvature + l2) for each parameter, from [X 1]ᵀh and the same with squared entries.
struct InvertDiagonal : ParameterOperation {
  const double* sums;
  const double* squared_sums;
  double share;
  double* inverse;
  SPARSEFIT_FORMULA NoTerms operator()(std::size_t j, std::size_t i) const {
    const double total = sums[i + (at.features - j) * at.outputs];
    const double centred = squared_sums[i] - at.centre[j] * (2 * sums[i] - at.centre[j] * total);
    const double curvature = larger(at.scale[j] * centred * at.scale[j], 1e-8);
    inverse[i] = 1 / ((j < at.features ? share : sqrt(share)) * curvature + at.l2[j]);
    return {};
  }
};

/// out = inverse · residual; returns residual · out.
struct Precondition : ParameterOperation {
  const double* inverse;
  const double* residual;
  double* out;
  SPARSEFIT_FORMULA Terms<1> operator()(std::size_t /*j*/, std::size_t i) const {
    const double scaled = inverse[i] * residual[i];
    out[i] = scaled;
    return {{residual[i] * scaled}};
  }
};

/// The same for softmax. Adding one amount to a feature's weights in all classes changes only the penalty, so that
/// direction is solved apart, and the diagonal acts within the weights that sum to zero.
struct PreconditionClasses {
  CoordinateFacts at;
  const double* inverse;
  const double* residual;
  double* out;
  [[nodiscard]] Extent extent() const { return {at.features + 1, 1}; }
  SPARSEFIT_FORMULA Terms<1> operator()(std::size_t j, std::size_t /*same*/) const {
    const std::size_t first = j * at.outputs;
    const std::size_t end = first + at.outputs;
    double sum = 0;
    double weighted_sum = 0;
    double total_weight = 0;
    for (std::size_t i = first; i < end; ++i) {
      sum += residual[i];
      weighted_sum += inverse[i] * residual[i];
      total_weight += inverse[i];
    }
    const double level = weighted_sum / total_weight;
    const double common = at.l2[j] > 1e-12 ? sum / (static_cast<double>(at.outputs) * at.l2[j]) : 0;
    double size = sum * common;
    for (std::size_t i = first; i < end; ++i) {
      const double excess = residual[i] - level;
      out[i] = inverse[i] * excess + common;
      size += inverse[i] * excess * excess;
    }
    return {{size}};
  }
};

/// A row far from the boundary has almost no curvature, so a Newton step may throw it far across, and the line search
/// must then cut the whole step. After a search that took `step` of `change`, this remembers the mean probability of
/// each class that the full step would have raised steeply. It writes the derivative that the rows would have if no
/// class were less likely than its fading memory, from which the next Hessian is made.
struct RememberOvershoot : RowOperation {
  const double* margins;
  const double* change;
  double step;
  double fading;
  double* memory;
  double* derivative;

  SPARSEFIT_FORMULA NoTerms operator()(std::size_t row, std::size_t /*same*/) const {
    if (at.loss == Loss::softmax) return of_softmax(row);
    // Only the less likely class counts: the curvature is the same on either side.
    const double start = margins[row] - step * change[row];
    const double side = copysign(1.0, start);
    remember(row, -softplus(side * start), -softplus(side * (start + change[row])));
    derivative[row] = at.weights[row] * larger(sigmoid(-fabs(margins[row])), smaller(memory[row], 0.5));
    return {};
  }

 private:
  SPARSEFIT_FORMULA void remember(std::size_t i, double log_start, double log_end) const {
    // The rise counts only as far as the boundary, however far beyond it the step would have gone.
    const double rise = log_end - log_start;
    memory[i] = larger(fading * memory[i], rise > 2 ? exp(log_end) / smaller(rise, 2 - log_start) : 0);
  }

  /// log Σ exp(margin + share · change). `scratch` takes the row's margins.
  SPARSEFIT_FORMULA double normaliser(std::size_t first, double share, double* scratch) const {
    for (std::size_t k = 0; k < at.outputs; ++k) scratch[k] = margins[first + k] + share * change[first + k];
    return log_sum_exp(scratch, at.outputs);
  }

  [[nodiscard]] SPARSEFIT_FORMULA NoTerms of_softmax(std::size_t row) const {
    const std::size_t first = row * at.outputs;
    double* out = derivative + first;
    const double at_start = normaliser(first, -step, out);
    const double at_end = normaliser(first, 1 - step, out);
    const double now = log_sum_exp(margins + first, at.outputs);
    double sum = 0;
    for (std::size_t k = 0, i = first; k < at.outputs; ++k, ++i) {
      remember(i, margins[i] - step * change[i] - at_start, out[k] - at_end);
      sum += out[k] = larger(exp(margins[i] - now), memory[i]);
    }
    softmax_derivative(out, at.outputs, at.label(row), at.weights[row] / sum);
    return {};
  }
};

}  // namespace sparsefit
