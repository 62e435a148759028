#pragma once

#include "spec/interval.hpp"
#include "spec/loss/contract.hpp"

namespace sparsefit {

/// The largest θ · r − softness · θ² / 2 over the slopes θ in a box, where r = z − target. The negative class has the
/// mirrored box. With no softness, the loss has a kink at r = 0.
struct Boxed {
  enum Kind : std::uint8_t { huber, quantile, squared_hinge, hinge };
  Kind kind = hinge;
  Interval slopes;
  double softness = 0;

  [[nodiscard]] constexpr LossTraits traits() const {
    LossTraits traits{.name = kind == hinge ? "hinge" : "squared-hinge",
                      .labels = kind >= squared_hinge ? Labels::two_classes : Labels::values,
                      .has_row_step = true,
                      .is_piecewise = true,
                      .has_kink = softness == 0};
    if (traits.is_classifier()) return traits;
    traits.name = kind == huber ? "huber" : "quantile";
    traits.degree = kind == huber ? 2 : 1;
    traits.parameter = kind == huber ? "delta" : "quantile";
    traits.parameter_value = -slopes.lower;
    return traits;
  }

  [[nodiscard]] SPARSEFIT_FORMULA Interval box(double target) const {
    const bool is_mirrored = kind >= squared_hinge && target < 0;
    return {is_mirrored ? -slopes.upper : slopes.lower, is_mirrored ? -slopes.lower : slopes.upper};
  }

  /// At the kink it takes the middle slope, which leaves a dual point room on both sides.
  [[nodiscard]] SPARSEFIT_FORMULA double slope(double r, const Interval& own) const {
    if (softness > 0) return own.clamp(r / softness);
    return r > 0 ? own.upper : (r < 0 ? own.lower : (own.lower + own.upper) / 2);
  }
  [[nodiscard]] SPARSEFIT_FORMULA Taylor at(double z, double target) const {
    const Interval own = box(target);
    const double theta = slope(z - target, own);
    return {theta * (z - target - softness * theta / 2), theta, softness == 0 || own.is_end(theta) ? 0 : 1 / softness};
  }

  /// Where the loss is straight and rises, a share of its secant's curvature keeps a Newton step finite.
  [[nodiscard]] SPARSEFIT_FORMULA double curvature(const RowPoint& row) const {
    constexpr double kSecantShare = 0.01;
    const double bend = at(row.margin, row.target).curvature;
    return bend > 0 ? row.weight * bend
                    : kSecantShare * fabs(row.derivative) / larger(fabs(row.margin - row.target), kTiniest);
  }
  /// About the distance to the nearer end of the box.
  [[nodiscard]] SPARSEFIT_FORMULA double mobility(const RowPoint& row) const {
    const Interval own = box(row.target);
    const double theta = row.derivative / larger(row.weight, kTiniest);
    return row.weight * larger(smaller(theta - own.lower, own.upper - theta), 0);
  }
  [[nodiscard]] SPARSEFIT_FORMULA double feasible(const RowPoint& row) const {
    return row.weight * box(row.target).clamp(row.derivative / larger(row.weight, kTiniest));
  }
  [[nodiscard]] SPARSEFIT_FORMULA double divergence(const RowPoint& row, double theta) const {
    return row.weight * shortfall(row.margin - row.target, row.derivative / row.weight, theta / row.weight);
  }
  [[nodiscard]] double predict(double z) const { return z; }

  /// The row's margin becomes how firmly its slope is held at an end of the box, which is 0 or less inside.
  [[nodiscard]] SPARSEFIT_FORMULA DualRow visit(DualRow row, double z, double target, double q,
                                                double /*negligible_gap*/) const {
    const Interval own = box(target);
    const double pull = z - target - softness * row.slope;
    const double next = own.clamp(row.slope + pull / larger(q + softness, kTiniest));
    const bool moved = next != row.slope;
    return {moved || !own.is_end(next) ? -fabs(pull) : fabs(pull), next,
            shortfall(z - target, slope(z - target, own), row.slope), moved};
  }

 private:
  /// How far θ falls short of the best slope in the maximum that defines the loss.
  [[nodiscard]] SPARSEFIT_FORMULA double shortfall(double r, double best, double theta) const {
    return (best - theta) * (r - softness * (best + theta) / 2);
  }
};

struct Huber : Boxed {
  explicit constexpr Huber(double delta = 1) : Boxed{huber, {-delta, delta}, 1} {}
};
struct Quantile : Boxed {
  explicit constexpr Quantile(double share = 0.5) : Boxed{quantile, {-share, 1 - share}, 0} {}
};
struct SquaredHinge : Boxed {
  constexpr SquaredHinge() : Boxed{squared_hinge, {-INFINITY, 0}, 0.5} {}
};
struct Hinge : Boxed {
  constexpr Hinge() : Boxed{hinge, {-1, 0}, 0} {}
};

}  // namespace sparsefit
