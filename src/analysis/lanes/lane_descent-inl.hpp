// Coordinate descent in all lanes, for penalties with an L1 part. Included once per instruction set.
#if defined(SPARSEFIT_LANE_DESCENT_INL) == defined(HWY_TARGET_TOGGLE)
#ifdef SPARSEFIT_LANE_DESCENT_INL
#undef SPARSEFIT_LANE_DESCENT_INL
#else
#define SPARSEFIT_LANE_DESCENT_INL
#endif

#include "analysis/lanes/lane_losses-inl.hpp"
#include "base/random.hpp"

HWY_BEFORE_NAMESPACE();
namespace sparsefit::HWY_NAMESPACE::in_step {

class LaneDescent final : public LaneSolver {
 public:
  LaneDescent(const LaneDesign& design, LanePoint& point)
      : LaneSolver(design, point),
        residuals_(point.margins.size()),
        curvatures_(design.is_quadratic ? 0 : point.margins.size()),
        trails_(point.margins.size()),
        due_(design.outputs * design.columns.size(), INFINITY),
        suspects_(design.outputs) {}

  std::optional<std::int64_t> solve(const Lanes& l1, const Lanes& l2, float slack) override {
    level_ /= std::max({1.0F, largest(ratio(l1_, l1)), largest(ratio(l2_, l2))});
    l1_ = l1;
    l2_ = l2;
    slack_ = slack;
    list_suspects();
    admit_suspects();
    for (std::int64_t sweeps = 0;;) {
      const std::int64_t first = sweeps;
      for (Lanes open = all(1); any_positive(open);) {
        if (++sweeps > kMostPasses || design_.problem.cancelled()) return std::nullopt;
        Progress progress{};
        for (std::size_t k = 0; k < design_.outputs; ++k)
          design_.is_quadratic ? sweep<true>(k, progress) : sweep<false>(k, progress);
        scale_ = progress.scale;
        if (!is_finite(progress.gain + scale_)) return std::nullopt;
        open = if_positive(open, unsettled(progress));
        if (sweeps - first > 1 && any_positive(open)) press_on(open, progress.gain, sweeps - first == 2);
      }
      // One sweep that was enough has moved too little to bring other columns in.
      if (sweeps - first == 1 || !admit_suspects()) return sweeps;
    }
  }

 private:
  // What may be left of each part of a Progress, as shares of its scale, at a slack of 1.
  static constexpr float kGainShare = 1e-4F;
  static constexpr float kGapShare = 1e-3F;
  static constexpr float kPullShare = 1e-7F;
  static constexpr float kSmallViolation = 0.03F;  ///< of the L1 penalty
  /// A slope of this share of the penalty may well reach it before the sweeps end.
  static constexpr float kAdmittingPressure = 0.97F;

  /// Sums over a sweep. A weight's violation v is its distance from optimality in the slope, and c its curvature.
  struct Progress {
    Lanes gain;   ///< Σ v² / c: twice what the objective fell by, or less
    Lanes gap;    ///< Σ |v · weight|, which is the duality gap's main part
    Lanes pull;   ///< the largest v² / c of the weights whose v is not small beside their L1 penalty
    Lanes scale;  ///< about twice the objective
  };

  HWY_INLINE void note(Progress& progress, const Lanes& violation, const Lanes& move, const Lanes& limit) const {
    progress.gain += violation * move;
    progress.pull =
        max(progress.pull, if_positive(abs(violation) - kSmallViolation * std::sqrt(slack_) * limit, violation * move));
  }

  /// Above 0 in the lanes that must go on. Among correlated columns a sweep gains little however far the optimum is,
  /// so the gain alone would stop too soon.
  [[nodiscard]] Lanes unsettled(const Progress& progress) const {
    const Lanes scale = slack_ * progress.scale;
    const Lanes excess = max(max(progress.gain - kGainShare * scale, progress.gap - kGapShare * scale),
                             progress.pull - kPullShare * scale);
    return min(excess, progress.gain - all(kRoundingGain));
  }

  /// Weights that are zero in all lanes leave the working sets. Any column outside them is a suspect if it is due.
  void list_suspects() {
    for (std::size_t k = 0; k < design_.outputs; ++k) {
      auto& [columns, weights, intercept] = point_.outputs[k];
      float* due = due_.data() + k * design_.columns.size();
      std::size_t kept = 0;
      for (std::size_t at = 0; at < columns.size(); ++at) {
        const bool stays = any_positive(abs(weights[at].now) + abs(weights[at].before));
        if (!stays) due[columns[at]] = INFINITY;
        columns[kept] = columns[at];
        weights[kept] = weights[at];
        kept += stays ? 1 : 0;
      }
      columns.resize(kept);
      weights.resize(kept);
      suspects_[k].clear();
      for (std::uint32_t j = 0; j < design_.columns.size(); ++j) {
        if (due[j] >= level_) suspects_[k].push_back(j);
      }
    }
  }

  /// Adds the suspects whose slopes are near the penalty to the working sets. True if they may change the fit.
  bool admit_suspects() {
    Progress progress{{}, {}, {}, scale_};
    for (std::size_t k = 0; k < design_.outputs; ++k) {
      if (suspects_[k].empty() && design_.outputs == 1) continue;
      const Triple sums = losses_.write_slopes(k, residuals_.data());
      float* due = due_.data() + k * design_.columns.size();
      std::size_t kept = 0;
      design_.backward(suspects_[k], residuals_.data(), [&](std::size_t at, const Lanes& product) {
        const std::uint32_t j = suspects_[k][at];
        const LaneDesign::Moments& moments = design_.moments[j];
        const Lanes size = if_positive(moments.variance, abs(product - moments.mean * sums.first));
        const Lanes limit = l1_ * design_.l1_factor(j);
        const float pressure = largest(if_positive(size, size / limit));
        if (pressure < kAdmittingPressure) {
          // By the strong rule, a slope changes no faster than the penalty. So they meet halfway at the earliest.
          due[j] = level_ * (1 + pressure) / 2;
          suspects_[k][kept++] = j;
          return;
        }
        const Lanes violation = max(size - limit, all(0));
        note(progress, violation, ratio(violation, sums.second * moments.variance), limit);
        due[j] = -1;
        point_.outputs[k].columns.push_back(j);
        point_.outputs[k].weights.emplace_back();
      });
      suspects_[k].resize(kept);
    }
    return any_positive(unsettled(progress));
  }

  /// A fixed order is very slow among correlated columns, and unstable with momentum. Sparse columns are shuffled in
  /// runs, which are read from memory together.
  void shuffle_order(std::span<const std::uint32_t> columns) {
    constexpr std::size_t kFewestRuns = 256;
    const bool is_sparse = !columns.empty() && design_.columns[columns[columns.size() / 2]].rows != nullptr;
    const std::size_t run = is_sparse ? 1 + columns.size() / kFewestRuns : 1;
    runs_.resize(divide_up(columns.size(), run));
    std::iota(runs_.begin(), runs_.end(), 0);
    shuffle(std::span(runs_), random_);
    order_.clear();
    for (const std::size_t index : runs_) {
      for (std::size_t at = index * run; at < std::min(columns.size(), (index + 1) * run); ++at) order_.push_back(at);
    }
  }

  /// One sweep over an output's quadratic model ½ Σ curvature · residual², with the intercept eliminated.
  template <bool kIsQuadratic>
  HWY_FLATTEN void sweep(std::size_t k, Progress& sums) {
    // A curvature may fall by this factor in a sweep, and a weight move by 1 and this share. Longer steps overshoot.
    constexpr float kDamping = 0.5F;
    // What is left of a sum of squares after centring it is known to about this share.
    constexpr float kLeastCurvatureShare = 1e-5F;
    Lanes* margins = &point_.margins[k * design_.rows];
    Lanes* residuals = kIsQuadratic ? margins : &residuals_[k * design_.rows];
    Lanes* curvatures = kIsQuadratic ? nullptr : &curvatures_[k * design_.rows];
    const Triple rows = losses_.sum(k, [=](std::size_t row, const Bend& bend) {
      if (kIsQuadratic) return Triple{bend.slope, bend.curvature, bend.slope * margins[row]};
      curvatures[row] = max(bend.safe_curvature(), kDamping * curvatures[row]);
      residuals[row] = ratio(bend.slope, curvatures[row]);
      margins[row] = margins[row] - residuals[row];
      return Triple{bend.slope, curvatures[row], bend.slope * residuals[row]};
    });
    Lanes total = rows.first;
    const Lanes per_mass = design_.problem.intercept ? ratio(all(1), rows.second) : all(0);
    Progress progress = sums;
    progress.scale += rows.third;
    progress.gain += total * total * per_mass;

    LaneWeights& output = point_.outputs[k];
    shuffle_order(output.columns);
    for (const std::size_t at : order_) {
      const std::uint32_t j = output.columns[at];
      const FloatColumn& column = design_.columns[j];
      Triple found;  // the slope, Σ curvature · x, and the curvature
      if constexpr (kIsQuadratic) {
        const auto term = [=, share_of = design_.shares()](std::size_t row, float x) {
          return x * share_of(row) * residuals[row];
        };
        found = {sum_along(column, term), design_.moments[j].mean, design_.moments[j].variance};
      } else {
        found = sum_along(column, [=](std::size_t row, float x) {
          const Lanes weighted = x * curvatures[row];
          return Triple{weighted * residuals[row], weighted, x * weighted};
        });
        found.third = max(found.third - found.second * found.second * per_mass, kLeastCurvatureShare * found.third);
      }
      Lanes& weight = output.weights[at].now;
      const Lanes limit = l1_ * design_.l1_factor(j);
      const Lanes stiffness = found.third + l2_ * design_.l2_factor(j);
      const Lanes free = weight * found.third + found.second * per_mass * total - found.first;
      Lanes move = (free - clamp(free, limit)) * ratio(all(1), stiffness) - weight;
      progress.scale += 2 * limit * abs(weight);
      if (!any_positive(abs(move))) continue;
      const Lanes violation = stiffness * move;
      if (!kIsQuadratic) move = clamp(move, all(1) + kDamping * abs(weight));
      add_column(column, move, residuals);
      weight += move;
      total += move * found.second;
      progress.gap += abs(violation * weight);
      note(progress, violation, move, limit);
    }
    const Lanes shift = -total * per_mass;
    output.intercept.now += shift;
    for (std::size_t row = 0, end = design_.rows; row < end; ++row) {
      residuals[row] += shift;
      if (!kIsQuadratic) margins[row] += residuals[row];
    }
    sums = progress;
  }

  /// By how much the models' objective would rise if the last step were taken again, times `momentum`.
  [[nodiscard]] HWY_FLATTEN Lanes rise_by(const Lanes& momentum) const {
    Lanes rise = sum_of(trails_.size(), [&](std::size_t at) {
      const Lanes step = momentum * (point_.margins[at] - trails_[at]);
      return design_.is_quadratic ? design_.share(at) * step * (point_.margins[at] + 0.5F * step)
                                  : curvatures_[at] * step * (residuals_[at] + 0.5F * step);
    });
    for (const LaneWeights& output : point_.outputs) {
      rise += sum_of(output.columns.size(), [&](std::size_t at) {
        const Lanes now = output.weights[at].now;
        const Lanes step = momentum * (now - output.weights[at].trail);
        return l1_ * design_.l1_factor(output.columns[at]) * (abs(now + step) - abs(now)) +
               l2_ * design_.l2_factor(output.columns[at]) * step * (now + 0.5F * step);
      });
    }
    return rise;
  }

  /// Nesterov's momentum. A lane rests instead if it would give back nearly all that its last few sweeps have gained.
  void press_on(const Lanes& open, const Lanes& gain, bool is_first) {
    constexpr float kMemory = 0.9F;
    constexpr float kSpendable = 0.4F;  // of the gain, which is twice the fall
    constexpr float kAgeLeftByRest = 0.7F;
    constexpr float kOldest = 100;
    Lanes momentum = all(0);
    if (is_first) {
      age_ = credit_ = all(0);
    } else {
      age_ = min(age_ + all(1), all(kOldest));
      momentum = age_ / (age_ + all(2));
      credit_ = kMemory * max(credit_, all(0)) + kSpendable * gain - rise_by(momentum);
      momentum = if_positive(min(open, credit_), momentum);
      age_ = max(if_positive(momentum, age_), kAgeLeftByRest * age_);
    }
    const auto press = [momentum](Lanes& now, Lanes& trail) {
      const Lanes step = now - trail;
      trail = now;
      now += momentum * step;
    };
    for (LaneWeights& output : point_.outputs) {
      press(output.intercept.now, output.intercept.trail);
      for (LaneWeights::Weight& weight : output.weights) press(weight.now, weight.trail);
    }
    for (std::size_t at = 0; at < trails_.size(); ++at) press(point_.margins[at], trails_[at]);
  }

  Lanes l1_ = {}, l2_ = {}, scale_ = {}, age_ = {}, credit_ = {};
  float slack_ = 1;
  float level_ = 1;  ///< falls as the penalties do
  LaneArray<Lanes> residuals_, curvatures_;
  LaneArray<Lanes> trails_;  ///< the margins after the last sweep but one
  Buffer<float> due_;        ///< outputs × columns: the level at which to look again; −1 in the working set
  std::vector<std::vector<std::uint32_t>> suspects_;
  std::vector<std::size_t> runs_, order_;
  std::mt19937_64 random_ = random_stream(0, 0);
};

}  // namespace sparsefit::HWY_NAMESPACE::in_step
HWY_AFTER_NAMESPACE();

#endif
