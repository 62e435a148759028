// Conjugate gradients in all lanes, for penalties without an L1 part. Included once per instruction set.
#if defined(SPARSEFIT_LANE_GRADIENTS_INL) == defined(HWY_TARGET_TOGGLE)
#ifdef SPARSEFIT_LANE_GRADIENTS_INL
#undef SPARSEFIT_LANE_GRADIENTS_INL
#else
#define SPARSEFIT_LANE_GRADIENTS_INL
#endif

#include "analysis/lanes/lane_losses-inl.hpp"

HWY_BEFORE_NAMESPACE();
namespace sparsefit::HWY_NAMESPACE::in_step {

/// Polak and Ribière's method, on centred columns. A weight's trail is its direction.
class LaneGradients final : public LaneSolver {
 public:
  LaneGradients(const LaneDesign& design, LanePoint& point)
      : LaneSolver(design, point),
        slopes_(point.margins.size()),
        changes_(point.margins.size()),
        gradients_(design.outputs * design.columns.size()),
        totals_(design.outputs) {
    for (LaneWeights& output : point.outputs) {
      output.columns = design.every_column;
      output.weights.resize(design.columns.size());
    }
    const auto size_of = [&](std::size_t j) { return ratio(design.moments[j].variance, design.l2_factor(j)); };
    typical_ = ratio(sum_of(design.columns.size(), size_of), all(static_cast<float>(design.columns.size())));
  }

  std::optional<std::int64_t> solve(const Lanes& l1, const Lanes& l2, float slack) override {
    // What may be left, as shares of the scale, at a slack of 1.
    constexpr float kGapShare = 1e-4F;
    constexpr float kGainShare = 1e-7F;
    constexpr float kMemory = 0.7F;
    if (any_positive(l1)) return std::nullopt;
    l2_ = l2;
    const Triple start = differentiate();
    stiffness_ = 1 / static_cast<float>(design_.outputs) * start.second;
    Lanes scale = start.third;
    Lanes last_norm = all(0);
    Lanes recent = all(0);  // the gains of the last few steps
    for (std::int64_t passes = 1; passes < kMostPasses && !design_.problem.cancelled(); ++passes) {
      const auto [norm, overlap, gap] = find_gradient();
      if (!is_finite(norm + scale)) break;
      // Under a weak penalty the gap says little, and the steps must have become very short.
      const Lanes excess = min(gap - slack * kGapShare * scale, max(norm, recent) - slack * kGainShare * scale);
      if (!any_positive(min(excess, norm - all(kRoundingGain)))) return passes;
      const Line line = turn(max(ratio(norm - overlap, last_norm), all(0)));
      recent = kMemory * recent + abs(search(line, scale) * line.slope);
      last_norm = norm;
    }
    return std::nullopt;
  }

 private:
  /// Along the direction.
  struct Line {
    Lanes slope, penalty_slope, penalty_curvature;
    Lanes spread;  ///< the mean square change of the margins
  };

  /// Writes the rows' slopes. Returns their product with the changes, their curvature, and about twice the loss.
  Triple differentiate() {
    Triple found{};
    for (std::size_t k = 0; k < design_.outputs; ++k) {
      Lanes* slopes = &slopes_[k * design_.rows];
      const Lanes* changes = &changes_[k * design_.rows];
      const Lanes* residuals = design_.is_quadratic ? point_.margins.data() : nullptr;
      Lanes total = all(0);
      found += losses_.sum(k, [=, &total](std::size_t row, const Bend& bend) {
        total += slopes[row] = bend.slope;
        const Lanes residual = residuals != nullptr ? residuals[row] : ratio(bend.slope, bend.safe_curvature());
        return Triple{bend.slope * changes[row], bend.curvature, bend.slope * residual};
      });
      totals_[k] = design_.problem.intercept ? total : all(0);
    }
    return found;
  }

  /// With more columns than rows, steps must keep to the rows' span, where the optimum is. Only the penalty, however
  /// weak, would bring them back. So the preconditioner is then a multiple of the penalty, and else the diagonal.
  [[nodiscard]] HWY_INLINE Lanes preconditioner(std::size_t j) const {
    const Lanes factor = design_.l2_factor(j);
    const bool is_like_penalty = design_.columns.size() > design_.rows && design_.columns[j].factor > 0;
    const Lanes variance = is_like_penalty ? typical_ * factor : design_.moments[j].variance;
    return if_positive(design_.moments[j].variance, all(1) / (l2_ * factor + stiffness_ * variance));
  }

  /// Returns the gradient's preconditioned products with itself and with the last one, and the duality gap.
  Triple find_gradient() {
    const std::size_t columns = design_.columns.size();
    const std::size_t piece = kBundle * divide_up(columns + 1, kBundle * kMostPieces);
    const std::size_t pieces = divide_up(columns, piece);
    std::vector<Triple> sums(design_.outputs * pieces);
    parallel_tasks(sums.size(), design_.work(), [&](std::size_t task) {
      const std::size_t k = task / pieces;
      const std::size_t first = task % pieces * piece;
      const std::span chosen(&design_.every_column[first], std::min(piece, columns - first));
      Triple sum{};
      design_.backward(chosen, &slopes_[k * design_.rows], [&](std::size_t at, const Lanes& product) {
        const std::size_t j = first + at;
        const Lanes ridge = l2_ * design_.l2_factor(j);
        const Lanes found = product - design_.moments[j].mean * totals_[k] + ridge * point_.outputs[k].weights[j].now;
        const Lanes scaling = preconditioner(j);
        Lanes& gradient = gradients_[k * columns + j];
        sum += Triple{found * scaling * found, found * scaling * gradient,
                      found * max(ratio(all(0.5F), ridge), scaling) * found};
        gradient = found;
      });
      sums[task] = sum;
    });
    Triple all_sums = sum_of(sums.size(), [&](std::size_t task) { return sums[task]; });
    for (std::size_t k = 0; k < design_.outputs; ++k) {
      const Lanes step = ratio(totals_[k], stiffness_);
      all_sums += Triple{step * totals_[k], step * last_totals_[k], step * totals_[k]};
      last_totals_[k] = totals_[k];
    }
    return all_sums;
  }

  /// Takes the next direction, and finds how it changes the margins.
  HWY_FLATTEN Line turn(const Lanes& memory) {
    Line line{};
    for (std::size_t k = 0; k < design_.outputs; ++k) {
      LaneWeights& output = point_.outputs[k];
      const Triple columns = sum_of(output.columns.size(), [&](std::size_t j) {
        auto& [now, before, trail] = output.weights[j];
        const Lanes ascent = gradients_[k * output.columns.size() + j] * preconditioner(j);
        trail = memory * trail - ascent;
        const Lanes ridged = l2_ * design_.l2_factor(j) * trail;
        return Triple{ascent * design_.moments[j].mean, ridged * now, ridged * trail};
      });
      output.intercept.trail = memory * output.intercept.trail + columns.first - ratio(totals_[k], stiffness_);
      Lanes* changes = &changes_[k * design_.rows];
      design_.forward(output, &LaneWeights::Weight::trail, 0, changes);
      const Triple rows = sum_of(design_.rows, [&](std::size_t row) {
        return Triple{
            slopes_[k * design_.rows + row] * changes[row], design_.share(row) * changes[row] * changes[row], {}};
      });
      line = {line.slope + rows.first + columns.second, line.penalty_slope + columns.second,
              line.penalty_curvature + columns.third, line.spread + rows.second};
    }
    return line;
  }

  /// Moves along the line by secant steps on the slope, and returns how far. Renews `scale`.
  Lanes search(const Line& line, Lanes& scale) {
    constexpr int kMostTrials = 12;
    constexpr float kSlopeLeft = 0.1F;
    constexpr float kNegligibleShare = 1e-10F;
    constexpr float kMostGrowth = 4;
    constexpr float kLeastBendShare = 1e-3F;
    // The first trial takes the loss to bend as it did along the last line, and moves the margins by at most about 1.
    Lanes move = ratio(-line.slope, (any_positive(bend_) ? bend_ : stiffness_) * line.spread + line.penalty_curvature);
    if (!design_.is_quadratic) move = clamp(move, ratio(all(1), sqrt(line.spread)));
    Lanes step = all(0);
    Lanes slope = line.slope;
    for (int trial = 0; trial < kMostTrials && any_positive(abs(move)); ++trial) {
      step += move;
      for (std::size_t at = 0; at < changes_.size(); ++at) point_.margins[at] += move * changes_[at];
      const Triple found = differentiate();
      scale = found.third;
      if (design_.is_quadratic) break;
      const Lanes next = found.first + line.penalty_slope + step * line.penalty_curvature;
      const Lanes curvature = ratio((next - slope) * move, move * move);
      if (trial == 0) bend_ = max(ratio(curvature - line.penalty_curvature, line.spread), kLeastBendShare * stiffness_);
      const Lanes open = min(abs(next) - kSlopeLeft * abs(line.slope), abs(next * step) - kNegligibleShare * scale);
      move = if_positive(open, clamp(ratio(-next, curvature), kMostGrowth * abs(move)));
      slope = next;
    }
    for (LaneWeights& output : point_.outputs) {
      output.intercept.now += step * output.intercept.trail;
      for (LaneWeights::Weight& weight : output.weights) weight.now += step * weight.trail;
    }
    return step;
  }

  Lanes l2_ = {};
  Lanes stiffness_ = {};  ///< the rows' mean curvature when the solve began
  Lanes bend_ = {};       ///< and that along the last line
  Lanes typical_ = {};    ///< the columns' mean variance, in the penalty's units
  LaneArray<Lanes> slopes_, changes_, gradients_;
  LaneArray<Lanes> totals_;  ///< per output, the intercept's slope
  LaneArray<Lanes> last_totals_{totals_.size()};
};

}  // namespace sparsefit::HWY_NAMESPACE::in_step
HWY_AFTER_NAMESPACE();

#endif
