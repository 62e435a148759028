// The slopes of the losses in all lanes. Included once per instruction set.
#if defined(SPARSEFIT_LANE_LOSSES_INL) == defined(HWY_TARGET_TOGGLE)
#ifdef SPARSEFIT_LANE_LOSSES_INL
#undef SPARSEFIT_LANE_LOSSES_INL
#else
#define SPARSEFIT_LANE_LOSSES_INL
#endif

#include "analysis/lanes/lane_design-inl.hpp"

HWY_BEFORE_NAMESPACE();
namespace sparsefit::HWY_NAMESPACE::in_step {

struct Bend {
  Lanes slope, curvature;

  /// A Newton step on the row alone would move its margin by at most 8.
  [[nodiscard]] HWY_INLINE Lanes safe_curvature() const { return max(curvature, 0.125F * abs(slope)); }
};

/// Any loss, a lane at a time. The overloads only add speed.
template <ScalarLoss L>
HWY_INLINE Bend bend_of(const L& loss, const Lanes& margin, float target) {
  PerLane slopes = unload(margin);
  PerLane curvatures;
  for (std::size_t lane = 0; lane < kFitLanes; ++lane) {
    const Taylor found = loss.at(slopes[lane], target);
    slopes[lane] = static_cast<float>(found.slope);
    curvatures[lane] = static_cast<float>(found.curvature);
  }
  return {load(slopes), load(curvatures)};
}

HWY_INLINE Bend bend_of(const Squared& /*loss*/, const Lanes& margin, float /*target*/) { return {margin, all(1)}; }

HWY_INLINE Bend bend_of(const Logistic& /*loss*/, const Lanes& margin, float target) {
  const float own = std::copysign(1.0F, target);
  const Lanes odds = exp(own * margin);
  const Lanes wrong = all(1) / (all(1) + odds);
  return {-own * (wrong - all(0.5F - 0.5F * std::fabs(target))), odds * wrong * wrong};
}

HWY_INLINE Bend bend_of(const LogLink& loss, const Lanes& margin, float target) {
  const auto a = static_cast<float>(loss.a());
  const auto b = static_cast<float>(loss.b());
  const Lanes rise = a == 0 ? all(1) : exp(a * margin);
  const Lanes fall = b == 0 ? all(target) : target * exp(-b * margin);
  return {rise - fall, a * rise + b * fall};
}

HWY_INLINE Bend bend_of(const NegativeBinomial& loss, const Lanes& margin, float target) {
  const auto theta = static_cast<float>(loss.theta);
  const Lanes mean = exp(margin);
  const Lanes q = all(theta) / (all(theta) + mean);
  return {(mean - all(target)) * q, (1 + target / theta) * (mean * q) * q};
}

/// The derivatives of the rows' weighted losses, by one output at a time.
class LaneLosses {
 public:
  LaneLosses(const LaneDesign& design, const LanePoint& point)
      : design_(design),
        margins_(point.margins.data()),
        outputs_(point.outputs.size()),
        masses_(outputs_ > 1 ? point.margins.size() : 0),
        peaks_(outputs_ > 1 ? design.rows : 0) {}

  /// The sum of term(row, its Bend). Take the outputs in order. The margins of each may change before the next.
  template <class Term>
  HWY_NOINLINE Triple sum(std::size_t output, const Term& term) {
    return std::visit([&](const auto& loss) { return sum(loss, output, term); }, design_.problem.loss);
  }

  /// Returns the sums of the slopes and of the curvatures.
  Triple write_slopes(std::size_t output, Lanes* slopes) {
    return sum(output,
               [=](std::size_t row, const Bend& bend) { return Triple{slopes[row] = bend.slope, bend.curvature, {}}; });
  }

 private:
  template <class L, class Term>
  HWY_FLATTEN Triple sum(const L loss, std::size_t output, const Term term) {
    if constexpr (ClassLoss<L>) update_masses(output);
    const float* targets = design_.problem.targets.data();
    return sum_of(design_.rows, [&, share_of = design_.shares(), margins = margins_](std::size_t row) {
      const float target = targets[row];
      Bend bend;
      if constexpr (ClassLoss<L>) {
        Lanes others = all(0);
        for (std::size_t k = 0; k < outputs_; ++k) others += k == output ? all(0) : masses_[row * outputs_ + k];
        const Lanes own = masses_[row * outputs_ + output];
        const Lanes inverse = all(1) / (own + others);
        bend = {(static_cast<std::size_t>(target) == output ? -others : own) * inverse,
                own * inverse * others * inverse};
      } else {
        bend = bend_of(loss, margins[row], target);
      }
      const Lanes share = share_of(row);
      return term(row, Bend{share * bend.slope, share * bend.curvature});
    });
  }

  /// A class's probability is its share of the masses e^(z − peak).
  void update_masses(std::size_t output) {
    const std::size_t rows = design_.rows;
    for (std::size_t row = 0; row < rows; ++row) {
      if (output == 0) {
        peaks_[row] = margins_[row];
        for (std::size_t k = 1; k < outputs_; ++k) peaks_[row] = max(peaks_[row], margins_[k * rows + row]);
      }
      for (std::size_t k = output == 0 ? 0 : output - 1; k < (output == 0 ? outputs_ : output); ++k)
        masses_[row * outputs_ + k] = exp(margins_[k * rows + row] - peaks_[row]);
    }
  }

  const LaneDesign& design_;
  const Lanes* margins_;
  std::size_t outputs_;
  LaneArray<Lanes> masses_;
  LaneArray<Lanes> peaks_;
};

/// Moves a point to the optimum of one penalty.
class LaneSolver {
 public:
  LaneSolver(const LaneDesign& design, LanePoint& point) : design_(design), point_(point), losses_(design, point) {}
  virtual ~LaneSolver() = default;
  /// See LanePath::solve.
  virtual std::optional<std::int64_t> solve(const Lanes& l1, const Lanes& l2, float slack) = 0;

 protected:
  /// A fit that takes longer is better served by Newton's method in doubles.
  static constexpr std::int64_t kMostPasses = 4000;
  /// The rounding of margins of the size 1 makes gains like this.
  static constexpr float kRoundingGain = 1e-13F;

  const LaneDesign& design_;
  LanePoint& point_;
  LaneLosses losses_;
};

}  // namespace sparsefit::HWY_NAMESPACE::in_step
HWY_AFTER_NAMESPACE();

#endif
