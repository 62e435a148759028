#pragma once

#include <cmath>

#include "backend/operations/terms.hpp"
#include "spec/elastic_net.hpp"
#include "spec/interval.hpp"

namespace sparsefit {

/// The solvers' coordinates u, on the device: weight = scale · u, with features centred. Each array has
/// an entry per feature and a last one for the intercept. A scale of 0 pins a weight at 0.
struct CoordinateFacts {
  std::size_t features;
  std::size_t outputs;
  const double* scale;
  const double* centre;
  const double* l1;  ///< the penalty on u is l1 · |u| + l2 · u² / 2
  const double* l2;
  const double* lower = nullptr;  ///< with `upper`, the limits of each parameter; null if there are none
  const double* upper = nullptr;
  /// Up to these, a penalty is too weak to absorb the rounding of a dual point, so a gap takes only its tangent.
  double negligible_l1 = 0;
  double negligible_l2 = 0;

  [[nodiscard]] SPARSEFIT_FORMULA Interval limits(std::size_t i) const {
    return {lower == nullptr ? -INFINITY : lower[i], lower == nullptr ? INFINITY : upper[i]};
  }
  [[nodiscard]] SPARSEFIT_FORMULA bool is_penalised(std::size_t j) const {
    return larger(l1[j] - negligible_l1, l2[j] - negligible_l2) > 0;
  }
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

/// The inverse of Rescale, within the limits. `offsets` holds centre · weights per output, which the intercept takes
/// back.
struct Unscale : ParameterOperation {
  const double* weights;
  const double* offsets;
  double* parameters;
  SPARSEFIT_FORMULA NoTerms operator()(std::size_t j, std::size_t i) const {
    const double weight = j == at.features ? weights[i] + offsets[i - j * at.outputs] : weights[i];
    parameters[i] = at.limits(i).clamp(at.scale[j] > 0 ? weight / at.scale[j] : 0);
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
  SPARSEFIT_FORMULA Terms<2> operator()(std::size_t j, std::size_t i) const {
    const double u = parameters[i];
    return {{at.l1[j] * fabs(u), 0.5 * at.l2[j] * u * u}};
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
/// within `noise`. A limit that a weight touches takes, at no cost, all of v that pushes against it.
/// A weight is paid for either by its L2 factor or by shrinking v until |v| ≤ l1. Of two tallies, the first prefers
/// L2 and the second L1. Each has a share and an excess, the largest |v| / l1 of the weights that need the shrinking.
struct PenaltyGap : ParameterOperation {
  enum Result : unsigned char {
    l2_first,
    l1_first,
    stationarity,  ///< ½ ‖pseudo-gradient‖² over the penalised weights
    imbalance,     ///< the same over the others, which a dual point must balance
    l2_first_excess,
    l1_first_excess,
  };
  const double* parameters;
  const double* gradient;
  double l2_share;
  double noise;
  SPARSEFIT_FORMULA Terms<4, 2> operator()(std::size_t j, std::size_t i) const {
    const double u = parameters[i];
    const double l1 = at.l1[j];
    const double l2 = at.l2[j];
    const double pull = gradient[i] - l2_share * l2 * u;
    const double resting = -least_slope(u, l2 * u, l1);  // the v that leaves no gap
    const Interval limits = at.limits(i);
    const double v =
        larger(u >= limits.upper ? resting : -INFINITY, smaller(pull, u <= limits.lower ? resting : INFINITY));
    const GapTerms terms = gap_terms(u, v, l1, l2, larger(noise - fabs(pull - v), 0));
    const double slope = least_slope(u, v + l2 * u, l1);
    const bool counts = at.is_penalised(j);
    // By convexity, the weight gains no more than its slope times its way to the limit.
    const double way = smaller(slope > 0 ? u - limits.lower : limits.upper - u, kVast);
    const double capped = way < kVast ? smaller(terms.share, (fabs(slope) + noise) * way) : terms.share;
    const double share = counts ? smaller(capped, kVast) : 0;
    const double slack = counts ? terms.slack : 0;
    const double excess = counts ? terms.excess : 0;
    return {{l2 > 0 ? share : slack, l1 > 0 ? slack : share, counts ? 0.5 * slope * slope : 0,
             counts ? 0 : 0.5 * slope * slope, l2 > 0 ? 0 : excess, l1 > 0 ? excess : 0}};
  }
};

/// What a dual point leaves on the parameters that have next to no penalty: v = Xᵀθ plus that penalty's slope. Those
/// that no limit holds join `free`, and `pull` becomes v on those and 0 elsewhere.
struct Imbalance : ParameterOperation {
  enum Result : unsigned char { half_square, moment };  ///< ½ ‖v‖² and Σ |v · u|
  const double* parameters;
  const double* gradient;
  double* free;
  double* pull;
  SPARSEFIT_FORMULA Terms<2> operator()(std::size_t j, std::size_t i) const {
    const double u = parameters[i];
    const bool counts = !at.is_penalised(j) && at.scale[j] > 0;
    const double slope = least_slope(u, gradient[i] + at.l2[j] * u, at.l1[j]);
    const double v = counts ? at.limits(i).felt(u, slope) : 0;
    if (counts && (v != 0 || !at.limits(i).is_end(u))) free[i] = 1;
    pull[i] = free[i] * slope;
    return {{0.5 * v * v, fabs(v * u)}};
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
  SPARSEFIT_FORMULA Terms<3> operator()(std::size_t j, std::size_t i) const {
    const double u = at.limits(i).clamp(soft_threshold(start[i] - step * gradient[i], step * at.l1[j]));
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
  SPARSEFIT_FORMULA NoTerms operator()(std::size_t j, std::size_t i) const {
    pseudo[i] = at.limits(i).felt(parameters[i], least_slope(parameters[i], gradient[i], at.l1[j]));
    return {};
  }
};

/// next = start + step · direction, except that a weight under L1 stops at zero instead of crossing it and
/// leaves zero only downhill. The same goes for limits. Returns pseudo · (next − start).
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
    const bool is_held = pseudo[i] == 0 && at.limits(i).is_end(start[i]);
    const double u = is_held ? start[i] : at.limits(i).clamp(allowed ? moved : 0);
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
