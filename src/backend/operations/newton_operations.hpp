#pragma once

#include "backend/operations/parameter_operations.hpp"

namespace sparsefit {

/// Centring cancels half the digits of a diagonal entry at worst, so a smaller one is noise.
constexpr double kLeastDiagonal = 1e-8;
/// Below this L2 factor, solving for the common shift of the classes would only magnify rounding.
constexpr double kLeastCommonCurvature = 1e-12;

/// Chooses the weights that a Newton step may move, and the side of zero that each is taken to be on:
/// `sides` becomes ±1 for those and 0 for the rest. A weight at zero joins when `probe`, a gradient, exceeds
/// its L1 factor, and one at a limit when that points inwards. Writes the gradient of that smooth problem, and returns
/// how many joined.
struct FreeSet : ParameterOperation {
  const double* parameters;
  const double* gradient;
  const double* probe;
  double* sides;
  double* free_gradient;
  SPARSEFIT_FORMULA Terms<1> operator()(std::size_t j, std::size_t i) const {
    const double u = parameters[i];
    const double slope = least_slope(u, probe[i], at.l1[j]);
    const bool moves = at.limits(i).is_end(u) ? at.limits(i).felt(u, slope) != 0 : u != 0 || fabs(probe[i]) >= at.l1[j];
    const bool joins = sides[i] == 0 && at.scale[j] > 0 && moves;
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
    const double curvature = larger(at.scale[j] * centred * at.scale[j], kLeastDiagonal);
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
    const double common = at.l2[j] > kLeastCommonCurvature ? sum / (static_cast<double>(at.outputs) * at.l2[j]) : 0;
    double size = sum * common;
    for (std::size_t i = first; i < end; ++i) {
      const double excess = residual[i] - level;
      out[i] = inverse[i] * excess + common;
      size += inverse[i] * excess * excess;
    }
    return {{size}};
  }
};

}  // namespace sparsefit
