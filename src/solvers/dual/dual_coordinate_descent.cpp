#include <cmath>

#include "base/random.hpp"
#include "design/paging.hpp"
#include "objective/kept_work.hpp"
#include "runtime/parallel.hpp"
#include "solvers/dual/dual_focus.hpp"
#include "solvers/dual/dual_momentum.hpp"
#include "solvers/dual/dual_sweep.hpp"
#include "solvers/solver.hpp"

namespace sparsefit {
namespace {

/// Newton's method needs about this many passes, and so many more per root of the stiffness, up to a cap.
constexpr double kNewtonPasses = 60;
constexpr double kNewtonPassesPerRoot = 15;
constexpr double kMostStiffness = 1e4;
/// Computing the objective costs half an epoch. It happens first at this gap, then whenever the gap has fallen by the
/// factor below, and at least every so many epochs.
constexpr double kFirstLook = 0.03;
constexpr double kFallPerLook = 300;
constexpr std::size_t kEpochsPerLook = 16;
/// An epoch that leaves more than this share of the gap is slow.
constexpr double kSlowRate = 0.5;
/// However fast the epochs, the gap at an epoch's end is about this share of that found along the way.
constexpr double kStaleShare = 0.1;
/// The gap is a sum of squared distances, so below this share of F₀ they are rounding.
constexpr double kRoundingGap = 1e-28;
/// The rate of the first epochs says little about the later ones.
constexpr std::size_t kEpochsToJudge = 10;
/// Momentum starts once the first epochs are over, if each leaves more than this share of the gap.
constexpr std::size_t kEpochsBeforeMomentum = 6;
constexpr double kMomentumRate = 0.7;
/// The rate is trusted over no more than this fall of the gap.
constexpr double kFarthestForecast = 1e-6;
/// Two rows share a cache line of each array, and 64 fill a page. An epoch needs a thousand buckets to be random.
constexpr double kShortestBucket = 2.0;
constexpr double kLongestBucket = 64.0;
constexpr std::size_t kFewestBuckets = 1024;
/// Skipping rows below this share of the mean gap that an epoch should find costs no epochs.
constexpr double kNegligibleShare = 0.1;
/// The rows that move are swept down to this share of the target.
constexpr double kMovingTarget = 0.3;

/// Their rounds need a gap within the first factor of a mark, which falls by the second each time.
constexpr double kFocusSetback = 4;
constexpr double kFocusDecay = 0.95;

/// Rounding can account for a gap of this share of the objective, but not for a larger one.
constexpr double kUnresolvedShare = 1e-13;

/// Ranks that did not see each other's moves would undo them, so they cut an epoch into so many rounds.
constexpr std::size_t kRoundsOfRanks = 128;
constexpr double kFewestShared = 2048;

TrainingRows as_sparse_rows(TrainingRows rows) {
  rows.matrix = rows.matrix.as_rows();
  return rows;
}

/// Dual coordinate descent for an L2 penalty (Shalev-Shwartz and Zhang 2013); a step is an epoch. It reads rows
/// directly, so it runs only on the CPU.
class DualCoordinateDescent final : public Solver {
 public:
  explicit DualCoordinateDescent(const SolverContext& context)
      : Solver(context),
        problem_(objective_.problem()),
        seed_(context.options.seed),
        loss_(problem_.rows().traits()),
        spare_(objective_.parameter_vector()),
        margins_(Buffer<double>::in(spill(), problem_.rows().margin_count())),
        slopes_(Buffer<double>::zeros(margins_.size(), spill())),
        norms_(Buffer<double>::in(spill(), problem_.rows().matrix.rows)),

        row_gaps_(Buffer<float>::zeros(norms_.size(), spill())),
        state_{.rows = as_sparse_rows(problem_.rows()),
               .l2 = objective_.penalty().l2,
               .ranks = static_cast<double>(objective_.ranks()),
               .margins = margins_.data(),
               .slopes = slopes_.data(),
               .norms = norms_.data(),
               .gaps = row_gaps_.data(),
               .bucket_rows = bucket_rows()},
        weights_(objective_, objective_.weights(point_), state_),
        most_epochs_left_(kNewtonPasses +
                          kNewtonPassesPerRoot * std::sqrt(smaller(problem_.stiffness(state_.l2), kMostStiffness))),
        look_below_(kFirstLook * point_.value()) {
    std::ranges::fill(norms_, -1);

    start_cold();
    // At a kink, the weights do not tell the slopes.
    const ConstSpan theta = loss_.has_kink ? ConstSpan(objective_.kept().dual_point) : point_.derivative;
    if (point_.l2 > 0 && weights_.are_linear() && !theta.empty() && state_.ranks == 1) start_warm(theta);
  }

  Progress step(double target) override {
    if (momentum_) momentum_->extrapolate(weights_.first_centre(), gaps_.back());
    if (objective_.methods().dual.has_focus && !gaps_.empty()) focus(target);
    const double running = sweep();
    const double unbalanced = weights_.move_centres();
    objective_.count_passes(1);
    is_settled_ = false;
    gaps_.push_back(running);
    if (!std::isfinite(running)) return {.stuck = true};

    // The rows' gaps were measured along the way, when each was stalest; the gap now is smaller.
    const std::size_t span = std::min<std::size_t>(gaps_.size() - 1, 2 + gaps_.size() / 3);
    const double rate =
        span == 0 ? 1 : std::pow(running / gaps_[gaps_.size() - 1 - span], 1.0 / static_cast<double>(span));
    const double gap = running * (rate < 1 ? kStaleShare + (1 - kStaleShare) * rate : 1) + unbalanced;
    Progress progress{.guess = GapGuess{gap, INFINITY},
                      .stuck = running + (loss_.is_piecewise || !weights_.are_linear() ? unbalanced : 0) <=
                               kRoundingGap * problem_.targets().null_value};
    progress.gains_unseen = gap > kUnresolvedShare * point_.value();  // the dual objective rises in every epoch
    if (!momentum_ && gaps_.size() >= kEpochsBeforeMomentum && rate > kMomentumRate && takes_momentum())
      momentum_.emplace(state_);
    progress.slow =
        gaps_.size() >= kEpochsToJudge && !loss_.has_kink && !momentum_beats_newton() &&
        !(std::pow(rate, most_epochs_left_ / passes_per_epoch()) * gap < larger(target, kFarthestForecast * gap));
    if (gap <= larger(target, look_below_) || gaps_.size() % kEpochsPerLook == 0) {
      settle();
      progress.value = point_.value();
      progress.guess->gap = larger(gap, excess_);
      look_below_ = gap / kFallPerLook;
    }
    return progress;
  }

  /// The objective does not fall in every epoch, so the point keeps the best weights seen.
  void settle() override {
    if (std::exchange(is_settled_, true)) return;
    const double best = point_.value();
    std::swap(point_.weights, spare_);
    weights_.write(point_.weights);
    objective_.evaluate_weights(point_);
    excess_ = point_.value() - best;
    if (excess_ <= 0) return;
    std::swap(point_.weights, spare_);
    objective_.evaluate_weights(point_);
  }

  DualSource dual_point() override {
    if (!finished_an_epoch_) return {};
    if (!loss_.is_piecewise) return {margins_};
    if (theta_.size() == 0) theta_ = objective_.margin_vector();
    parallel_elements(slopes_.size(),
                      [&](std::size_t row) { theta_.data()[row] = state_.rows.weights[row] * slopes_[row]; });
    return {.theta = theta_};
  }

 private:
  [[nodiscard]] std::size_t outputs() const { return problem_.outputs(); }
  [[nodiscard]] const SpillSpace* spill() const { return problem_.rows().matrix.spill; }
  [[nodiscard]] double passes_per_epoch() const {
    return loss_.is_piecewise ? objective_.passes() / static_cast<double>(gaps_.size()) : 1;
  }

  [[nodiscard]] bool takes_momentum() const {
    return objective_.methods().dual.has_momentum && loss_.is_quadratic && weights_.are_linear();
  }

  /// With more rows than features, the slowest directions of the dual are ones that Newton's method does not have.
  [[nodiscard]] bool momentum_beats_newton() const {
    return momentum_ && problem_.features() >= problem_.rows().matrix.rows &&
           momentum_->promises_end_within(most_epochs_left_);
  }

  /// Long buckets read memory faster, but rows that always come together slow convergence once they overlap by
  /// about one row in all: so the bucket is 1 / the typical cosine between rows.
  [[nodiscard]] std::size_t bucket_rows() const {
    const auto wanted = static_cast<std::size_t>(std::clamp(
        problem_.mean_row_square() / (problem_.square_of_mean_row() + kTiniest), kShortestBucket, kLongestBucket));
    return std::min(wanted, 1 + problem_.rows().matrix.rows / kFewestBuckets);
  }

  void start_cold() {
    parallel_elements(norms_.size(), [&](std::size_t row) {
      std::fill_n(&margins_[row * outputs()], outputs(), state_.rows.weights[row] > 0 ? NAN : 0);
      if (outputs() > 1) slopes_[row * outputs() + static_cast<std::size_t>(state_.rows.targets[row])] = 1;
    });
  }

  /// From the dual point of the starting weights.
  void start_warm(ConstSpan theta) {
    backend_.backward(theta, spare_);
    objective_.count_passes(0.5);
    const double shrink = weights_.adopt(spare_, point_.weights);
    parallel_elements(slopes_.size(), [&](std::size_t i) {
      const double weight = state_.rows.weights[i / outputs()];
      if (weight > 0) slopes_[i] += shrink * theta[i] / weight;
    });
  }

  void focus(double target) {
    const std::size_t epochs = gaps_.size();
    if (loss_.is_piecewise) {
      // The rounds alone can go in circles, so they wait for plain epochs if the gap does not keep falling.
      if (gaps_.back() > kFocusSetback * gap_at_focus_) return;
      gap_at_focus_ = smaller(gaps_.back(), kFocusDecay * gap_at_focus_);
      focus_on_moving_rows(objective_, state_, weights_, gaps_.back(), kMovingTarget * target,
                           random_stream(seed_, ~epochs));
    } else if (epochs > 2 && gaps_.back() > kSlowRate * gaps_.end()[-2]) {
      focus_on_large_gaps(objective_, state_, gaps_.back(), random_stream(seed_, ~epochs));
    }
  }

  /// The commonest features come first, and are averaged after every round. A rarer one can wait longer, and
  /// all are averaged after the last round.
  [[nodiscard]] std::size_t shared_features(std::size_t round) const {
    const std::size_t often = kRoundsOfRanks / (round & -round);
    const auto all = static_cast<double>(problem_.features());
    return static_cast<std::size_t>(smaller(larger(all / std::pow(often, 1.5), kFewestShared), all));
  }

  double sweep() {
    auto random = random_stream(seed_, gaps_.size());
    if (gaps_.size() > 1)
      state_.negligible_gap = kNegligibleShare * gaps_.back() * smaller(gaps_.back() / gaps_.end()[-2], 1);
    const SparseView matrix = problem_.rows().matrix.as_rows();
    const std::size_t size = state_.bucket_rows;
    const std::size_t chunk = divide_up(rows_between_checks(state_.rows), size);
    const RowGroups groups(matrix, size, &random);
    std::array<double, 2> sums{};
    auto& [gap, cuts] = sums;
    for (std::size_t group = 0; group == 0 || (group < groups.size() && cuts == 0); ++group) {
      groups.enter(group);
      buckets_.clear();
      for (const auto& [begin, end] : groups[group]) {
        for (std::size_t row = begin; row < end; row += size) buckets_.push_back(row / size);
      }
      shuffle(std::span(buckets_), random);
      const std::size_t rounds = state_.ranks > 1 ? kRoundsOfRanks : divide_up(buckets_.size(), chunk);
      for (std::size_t round = 0; round < rounds; ++round) {
        if (group + round > 0 && objective_.is_due()()) cuts = 1;
        const auto place = [&](std::size_t at) { return buckets_.begin() + buckets_.size() * at / rounds; };
        if (cuts == 0) gap += dual_sweep(state_, {place(round), place(round + 1)});
        if (state_.ranks > 1) weights_.average(objective_, shared_features(round + 1));
      }
    }
    objective_.sum_over_ranks(sums);
    finished_an_epoch_ = finished_an_epoch_ || cuts == 0;
    return cuts == 0 ? gap : larger(gap, point_.value());
  }

  const Problem& problem_;
  std::int64_t seed_;
  LossTraits loss_;
  Vector spare_, theta_;
  Buffer<double> margins_, slopes_, norms_;
  Buffer<float> row_gaps_;
  Buffer<std::uint64_t> buckets_;
  DualState state_;
  DualWeights weights_;
  std::optional<DualMomentum> momentum_;

  std::vector<double> gaps_;  ///< per epoch
  double most_epochs_left_;   ///< about the passes that Newton's method would need
  double look_below_;         ///< the objective is computed when the gap falls below this
  double excess_ = 0;         ///< how much worse than the best the last weights looked at were
  double gap_at_focus_ = INFINITY;
  bool is_settled_ = true;
  bool finished_an_epoch_ = false;
};

}  // namespace

std::unique_ptr<Solver> make_dual_coordinate_descent(const SolverContext& context) {
  return std::make_unique<DualCoordinateDescent>(context);
}

}  // namespace sparsefit
