#include <cmath>

#include "backend/cpu/dual/dual_sweep.hpp"
#include "base/random.hpp"
#include "data/paging.hpp"
#include "runtime/parallel.hpp"
#include "solvers/dual/dual_momentum.hpp"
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
/// A second core pays once a feature's weights fill a cache line, and all of them overflow a core's cache.
constexpr std::size_t kRelayOutputs = 8;
constexpr std::size_t kRelayWeights = 250'000;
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
/// The intercept's penalty is this many times weaker than the loss's curvature.
constexpr double kBriskIntercept = 100;
/// A bias with this share of a row's squared norm does not slow the other weights.
constexpr double kBiasShare = 0.01;
/// Two rows share a cache line of each array, and 64 fill a page. An epoch needs a thousand buckets to be random.
constexpr double kShortestBucket = 2.0;
constexpr double kLongestBucket = 64.0;
constexpr std::size_t kFewestBuckets = 1024;
/// The focus takes rows with so many times the mean gap, if together they hold the share below.
constexpr double kFocusMultiple = 2;
constexpr double kFocusShare = 0.7;
/// It ends after so many rounds, or once the other rows dominate the gap by far.
constexpr double kMostFocusRounds = 1000;
constexpr double kFocusRemainder = 0.02;
/// Skipping rows below this share of the mean gap that an epoch should find costs no epochs.
constexpr double kNegligibleShare = 0.1;
/// Some tens of milliseconds. Solving a row costs about as much as so many of its entries.
constexpr std::uint64_t kWorkBetweenChecks = 100'000'000;
constexpr std::uint64_t kEntriesPerSolve = 200;

/// Rounding can account for a gap of this share of the objective, but not for a larger one.
constexpr double kUnresolvedShare = 1e-13;

/// Dual coordinate descent for an L2 penalty (Shalev-Shwartz and Zhang 2013); a step is an epoch. It reads rows
/// directly, so it runs only on the CPU. The intercept is a proximal-point step: a penalised feature whose
/// penalty's centre moves to it after each epoch.
class DualCoordinateDescent final : public Solver {
 public:
  explicit DualCoordinateDescent(const SolverContext& context)
      : Solver(context),
        problem_(objective_.problem()),
        seed_(context.options.seed),
        weights_(Buffer<double>::zeros(problem_.rows().parameter_count())),
        spare_(objective_.parameter_vector()),
        margins_(Buffer<double>::in(spill(), problem_.rows().margin_count())),
        slopes_(Buffer<double>::zeros(margins_.size(), spill())),
        norms_(Buffer<double>::in(spill(), problem_.rows().matrix.rows)),
        values_(Buffer<double>::in(spill())),
        row_gaps_(Buffer<float>::zeros(norms_.size(), spill())),
        state_{problem_.rows(), objective_.penalty().l2, problem_.has_intercept() ? bias_square() : 0,
               weights_.data(), margins_.data(),         slopes_.data(),
               norms_.data(),   row_gaps_.data(),        bucket_rows()},
        most_epochs_left_(kNewtonPasses +
                          kNewtonPassesPerRoot * std::sqrt(smaller(problem_.stiffness(state_.l2), kMostStiffness))),
        look_below_(kFirstLook * point_.value()) {
    std::ranges::fill(norms_, -1);
    if (problem_.is_standardized()) standardize_values();
    if (outputs() >= kRelayOutputs && weights_.size() > kRelayWeights)
      state_.counts = (counts_ = Buffer<std::uint32_t>::zeros(problem_.features())).data();
    const auto start = objective_.weights(point_).last(outputs());
    centre_.assign(start.begin(), start.end());
    std::ranges::copy(centre_, intercepts().begin());
    point_.l2 > 0 ? start_warm() : start_cold();
  }

  Progress step(double target) override {
    if (momentum_) momentum_->extrapolate(centre_[0], gaps_.back());
    if (gaps_.size() > 2 && gaps_.back() > kSlowRate * gaps_.end()[-2] && problem_.rows().matrix.paged == 0) focus();
    const double running = sweep();
    const double unbalanced = move_centre();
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
                      .stuck = running <= kRoundingGap * problem_.targets().null_value};
    progress.gains_unseen = gap > kUnresolvedShare * point_.value();  // the dual objective rises in every epoch
    if (!momentum_ && gaps_.size() >= kEpochsBeforeMomentum && rate > kMomentumRate && takes_momentum())
      momentum_.emplace(state_);
    progress.slow = gaps_.size() >= kEpochsToJudge && !momentum_beats_newton() &&
                    !(std::pow(rate, most_epochs_left_) * gap < larger(target, kFarthestForecast * gap));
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
    backend_.copy(weights_, point_.weights);
    for (std::size_t i = 0; problem_.is_standardized() && i < problem_.features() * outputs(); ++i) {
      point_.weights.data()[i] /= problem_.penalty_unit(i / outputs());
    }
    objective_.evaluate_weights(point_);
    excess_ = point_.value() - best;
    if (excess_ <= 0) return;
    std::swap(point_.weights, spare_);
    objective_.evaluate_weights(point_);
  }

  ConstSpan dual_margins() override { return finished_an_epoch_ ? ConstSpan(margins_) : ConstSpan(); }

 private:
  [[nodiscard]] std::size_t outputs() const { return problem_.outputs(); }
  [[nodiscard]] const SpillSpace* spill() const { return problem_.rows().matrix.spill; }
  Span intercepts() { return Span(weights_).last(outputs()); }

  [[nodiscard]] bool takes_momentum() const {
    return problem_.rows().traits().is_quadratic && problem_.rows().matrix.paged == 0;
  }

  /// With more rows than features, the slowest directions of the dual are ones that Newton's method does not have.
  [[nodiscard]] bool momentum_beats_newton() const {
    return momentum_ && problem_.features() >= problem_.rows().matrix.rows &&
           momentum_->promises_end_within(most_epochs_left_);
  }

  /// Large enough for the intercept not to crawl, and small enough not to slow the other weights.
  [[nodiscard]] double bias_square() const {
    const double rows = static_cast<double>(problem_.rows().matrix.rows);
    const double brisk = objective_.penalty().l2 * smaller(kBriskIntercept / problem_.targets().null_curvature, rows);
    return larger(kBiasShare * problem_.mean_row_square(), brisk);
  }

  /// Long buckets read memory faster, but rows that always come together slow convergence once they overlap by
  /// about one row in all: so the bucket is 1 / the typical cosine between rows.
  [[nodiscard]] std::size_t bucket_rows() const {
    const auto wanted = static_cast<std::size_t>(std::clamp(
        problem_.mean_row_square() / (problem_.square_of_mean_row() + kTiniest), kShortestBucket, kLongestBucket));
    return std::min(wanted, 1 + problem_.rows().matrix.rows / kFewestBuckets);
  }

  /// The intercepts' proximal step. Their move shows by how much the dual point misses its constraint, Σθ = 0;
  /// returns about what meeting it would add to the gap.
  double move_centre() {
    double cost = 0;
    for (std::size_t k = 0; k < outputs() && problem_.has_intercept(); ++k) {
      const double move = intercepts()[k] - std::exchange(centre_[k], intercepts()[k]);
      intercepts()[k] += move;
      cost += 0.5 * std::pow(move / state_.bias_square, 2) * state_.l2 * problem_.square_of_mean_row();
    }
    return cost;
  }

  /// Works on a copy of the values divided by their standard deviations, where the penalty is plain.
  void standardize_values() {
    SparseView& matrix = state_.rows.matrix;
    values_.resize(matrix.nonzeros());
    matrix.with_values([&](auto values) {
      parallel_elements(values_.size(),
                        [&](std::size_t e) { values_[e] = values[e] / problem_.penalty_unit(matrix.indices[e]); });
    });
    matrix.values = values_.data();
    matrix.type = ValueType::doubles;
    matrix.paged = 0;  // the copy is not part of the file
  }

  void start_cold() {
    parallel_elements(norms_.size(), [&](std::size_t row) {
      std::fill_n(&margins_[row * outputs()], outputs(), state_.rows.weights[row] > 0 ? NAN : 0);
      if (outputs() > 1) slopes_[row * outputs() + static_cast<std::size_t>(state_.rows.targets[row])] = 1;
    });
  }

  /// Takes the dual point of the starting weights, shrunk so that the weights which it implies are nearest to them.
  void start_warm() {
    start_cold();
    backend_.backward(point_.derivative, weights_);
    objective_.count_passes(0.5);
    const Span implied = Span(weights_).first(problem_.features() * outputs());
    double along = 0;
    double square = 0;
    for (std::size_t i = 0; i < implied.size(); ++i) {
      const double unit = problem_.penalty_unit(i / outputs());
      implied[i] /= -state_.l2 * unit;
      along += implied[i] * point_.weights.data()[i] * unit;
      square += implied[i] * implied[i];
    }
    const double shrink = along > 0 ? smaller(along / square, 1) : 0;
    backend_.assign(implied, {{shrink, implied}});
    backend_.assign(intercepts(), {{1, centre_}, {-shrink * state_.bias_square / state_.l2, intercepts()}});
    parallel_elements(slopes_.size(), [&](std::size_t i) {
      const double weight = state_.rows.weights[i / outputs()];
      if (weight > 0) slopes_[i] += shrink * point_.derivative.data()[i] / weight;
    });
  }

  [[nodiscard]] std::size_t rows_between_checks() const {
    const SparseView& matrix = problem_.rows().matrix;
    return 1 + kWorkBetweenChecks / ((matrix.nonzeros() / matrix.rows + kEntriesPerSolve) * outputs());
  }

  /// When progress is slow, a few rows often hold most of the gap. This spends up to an epoch's work on them alone.
  void focus() {
    const double threshold = kFocusMultiple * gaps_.back() / static_cast<double>(row_gaps_.size());
    std::vector<std::uint64_t> rows;
    double held = 0;
    for (std::size_t row = 0; row < row_gaps_.size(); ++row) {
      if (row_gaps_[row] <= threshold) continue;
      rows.push_back(row);
      held += row_gaps_[row];
    }
    const double share = static_cast<double>(rows.size()) / static_cast<double>(row_gaps_.size());
    if (held < kFocusShare * gaps_.back() || rows.empty()) return;
    cpu::DualState single = state_;
    single.bucket_rows = 1;
    single.negligible_gap = 0;
    auto random = random_stream(seed_, ~gaps_.size());
    for (auto rounds = static_cast<std::size_t>(smaller(1 / share, kMostFocusRounds)); rounds > 0; --rounds) {
      shuffle(std::span(rows), random);
      objective_.count_passes(share);
      double left = 0;
      for (std::size_t first = 0; first < rows.size(); first += rows_between_checks()) {
        if (objective_.should_stop()) return;
        left += cpu::dual_sweep(single,
                                std::span(rows).subspan(first, std::min(rows_between_checks(), rows.size() - first)));
      }
      if (left < kFocusRemainder * held) break;
    }
  }

  double sweep() {
    auto random = random_stream(seed_, gaps_.size());
    if (gaps_.size() > 1)
      state_.negligible_gap = kNegligibleShare * gaps_.back() * smaller(gaps_.back() / gaps_.end()[-2], 1);
    const SparseView& matrix = problem_.rows().matrix;
    const std::size_t size = state_.bucket_rows;
    const std::size_t chunk = divide_up(rows_between_checks(), size);
    const RowGroups groups(matrix, size, &random);
    double gap = 0;
    for (std::size_t group = 0; group < groups.size(); ++group) {
      groups.enter(group);
      buckets_.clear();
      for (const auto& [begin, end] : groups[group]) {
        for (std::size_t row = begin; row < end; row += size) buckets_.push_back(row / size);
      }
      shuffle(std::span(buckets_), random);
      for (std::size_t first = 0; first < buckets_.size(); first += chunk) {
        if (group + first > 0 && objective_.should_stop()) return larger(gap, point_.value());
        gap += cpu::dual_sweep(state_, std::span(buckets_).subspan(first, std::min(chunk, buckets_.size() - first)));
      }
    }
    finished_an_epoch_ = true;
    return gap;
  }

  const Problem& problem_;
  std::int64_t seed_;
  Buffer<double> weights_;
  Vector spare_;
  Buffer<double> margins_, slopes_, norms_, values_;
  Buffer<float> row_gaps_;
  Buffer<std::uint64_t> buckets_;
  Buffer<std::uint32_t> counts_;
  cpu::DualState state_;
  std::optional<DualMomentum> momentum_;
  std::vector<double> centre_;
  std::vector<double> gaps_;  ///< per epoch
  double most_epochs_left_;   ///< about the passes that Newton's method would need
  double look_below_;         ///< the objective is computed when the gap falls below this
  double excess_ = 0;         ///< how much worse than the best the last weights looked at were
  bool is_settled_ = true;
  bool finished_an_epoch_ = false;
};

}  // namespace

std::unique_ptr<Solver> make_dual_coordinate_descent(const SolverContext& context) {
  return std::make_unique<DualCoordinateDescent>(context);
}

}  // namespace sparsefit
