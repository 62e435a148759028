#pragma once

#include <cmath>

#include "backend/operations/terms.hpp"
#include "spec/penalty/penalty.hpp"

namespace sparsefit {

/// The solvers' coordinates u, on the device: weight = scale · u, with features centred. Each array has
/// an entry per feature and a last one for the intercept. A scale of 0 pins a weight at 0.
struct CoordinateFacts {
  std::size_t features;
  std::size_t outputs;
  const double* scale;
  const double* centre;
  const double* l1;  ///< the penalty on u is shape(u, l1) + l2 · u² / 2
  const double* l2;
  PenaltyShape shape = {};

  [[nodiscard]] const PenaltyShape& formulas() const { return shape; }
};

struct ParameterOperation {
  CoordinateFacts at;
  [[nodiscard]] Extent extent() const { return {at.features + 1, at.outputs}; }
};

struct Rescale : ParameterOperation {
  const double* parameters;
  double* weights;
  SPARSEFIT_FORMULA NoTerms operator()(std::size_t j, std::size_t i) const {
    weights[i] = at.scale[j] * parameters[i];
    return {};
  }
};

/// The inverse of Rescale. `offsets` holds centre · weights per output, which the intercept takes back.
struct Unscale : ParameterOperation {
  const double* weights;
  const double* offsets;
  double* parameters;
  SPARSEFIT_FORMULA NoTerms operator()(std::size_t j, std::size_t i) const {
    const double weight = j == at.features ? weights[i] + offsets[i - j * at.outputs] : weights[i];
    parameters[i] = at.scale[j] > 0 ? weight / at.scale[j] : 0;
    return {};
  }
};

/// From a backward product to a gradient in u, plus `l2_share` of the L2 term at `parameters`.
struct ScaleGradient : ParameterOperation {
  const double* product;
  const double* parameters;
  double l2_share;
  double* gradient;
  SPARSEFIT_FORMULA NoTerms operator()(std::size_t j, std::size_t i) const {
    const double total = product[i + (at.features - j) * at.outputs];
    gradient[i] = at.scale[j] * (product[i] - at.centre[j] * total) + l2_share * at.l2[j] * parameters[i];
    return {};
  }
};

/// The L1 and the L2 penalty.
struct PenaltyValue : ParameterOperation {
  const double* parameters;
  template <class Shape>
  SPARSEFIT_FORMULA Terms<2> operator()(const Shape& shape, std::size_t j, std::size_t i) const {
    const double u = parameters[i];
    return {{shape.value(u, at.l1[j]), 0.5 * at.l2[j] * u * u}};
  }
};

/// Along a direction: the objective's slope, and the L2 penalty's slope and curvature.
struct PenaltyAlong : ParameterOperation {
  const double* parameters;
  const double* gradient;
  const double* direction;
  SPARSEFIT_FORMULA Terms<3> operator()(std::size_t j, std::size_t i) const {
    const double pull = at.l2[j] * direction[i];
    return {{gradient[i] * direction[i], pull * parameters[i], pull * direction[i]}};
  }
};

/// The penalty's share of the duality gap, R(u) + R*(−v) + v·u, for v = gradient − l2_share · l2 · u known to
/// within `noise`.
struct PenaltyGap : ParameterOperation {
  enum Result : unsigned char {
    elastic,       ///< the share itself; infinite without L2
    l1_slack,      ///< Σ l1 · |u| + v · u
    stationarity,  ///< ½ ‖pseudo-gradient‖² over the features
    imbalance,     ///< ½ ‖v‖² over the intercepts
    excess,        ///< max |v| / l1: dividing the dual point by it makes L2 unnecessary
  };
  const double* parameters;
  const double* gradient;
  double l2_share;
  double noise;
  template <class Shape>
  SPARSEFIT_FORMULA Terms<4, 1> operator()(const Shape& shape, std::size_t j, std::size_t i) const {
    const double u = parameters[i];
    const double l1 = at.l1[j];
    const double l2 = at.l2[j];
    const double v = gradient[i] - l2_share * l2 * u;
    const GapTerms terms = shape.gap({u, v, l1, l2, noise});
    const double slope = shape.slope(u, v + l2 * u, l1);
    const double scale = at.scale[j];
    const double counts = (j < at.features ? scale : 0) > 0 ? 1 : 0;
    return {{counts * smaller(terms.share, kVast), counts * terms.slack, counts * 0.5 * slope * slope,
             (1 - counts) * 0.5 * v * v, counts > 0 ? terms.excess : 0}};
  }
};

/// next = prox(start − step · gradient), with d = next − start.
struct ProximalStep : ParameterOperation {
  enum Result : unsigned char { slope, squared_length, turn };  ///< gradient·d, d·d, −d·(next − previous)
  const double* start;
  const double* gradient;
  const double* previous;
  double step;
  double* next;
  template <class Shape>
  SPARSEFIT_FORMULA Terms<3> operator()(const Shape& shape, std::size_t j, std::size_t i) const {
    const double u = shape.prox(start[i] - step * gradient[i], step * at.l1[j]);
    const double move = u - start[i];
    const double advance = u - previous[i];
    next[i] = u;
    return {{gradient[i] * move, move * move, -move * advance}};
  }
};

struct PseudoGradient : ParameterOperation {
  const double* parameters;
  const double* gradient;
  double* pseudo;
  template <class Shape>
  SPARSEFIT_FORMULA NoTerms operator()(const Shape& shape, std::size_t j, std::size_t i) const {
    pseudo[i] = shape.slope(parameters[i], gradient[i], at.l1[j]);
    return {};
  }
};

/// next = start + step · direction, except that a weight under L1 stops at zero instead of crossing it and
/// leaves zero only downhill. Returns pseudo · (next − start).
struct OrthantStep : ParameterOperation {
  const double* start;
  const double* pseudo;
  const double* direction;
  double step;
  double* next;
  SPARSEFIT_FORMULA Terms<1> operator()(std::size_t j, std::size_t i) const {
    const double side = start[i] == 0 ? -pseudo[i] : start[i];
    const double moved = start[i] + step * direction[i];
    const bool allowed = at.l1[j] == 0 || (side > 0 && moved > 0) || (side < 0 && moved < 0);
    const double u = allowed ? moved : 0;
    const double slope = pseudo[i] * (u - start[i]);
    next[i] = u;
    return {{slope}};
  }
};

/// Zeroes `values` wherever `pattern` is zero.
struct RestrictTo : ParameterOperation {
  const double* pattern;
  double* values;
  SPARSEFIT_FORMULA NoTerms operator()(std::size_t /*j*/, std::size_t i) const {
    values[i] = pattern[i] == 0 ? 0 : values[i];
    return {};
  }
};

}  // namespace sparsefit
