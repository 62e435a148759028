#include "additive/learning/learner.hpp"

#include <fmt/format.h>

#include "additive/learning/evidence.hpp"
#include "additive/learning/held_out_check.hpp"
#include "additive/learning/pair_screen.hpp"
#include "additive/learning/penalised_newton.hpp"
#include "base/text.hpp"
#include "objective/objective.hpp"

namespace sparsefit {
namespace {

// Gains are in units of the log-likelihood. The penalties have settled once a round gains less than a fixed amount,
// or than a share of the freedom that is in use. The rough limits serve until all pairs are found.
constexpr double kRoughGain = 2;
constexpr double kFineGain = 0.1;
constexpr double kRoughGainPerFreedom = 0.05;
constexpr double kFineGainPerFreedom = 0.005;
constexpr int kMostRoundsAtOnce = 60;
/// Within a round, a solve may leave the first share of its gain, or the second of the gain that would end the rounds.
constexpr double kRoundShare = 0.02;
constexpr double kEnoughShare = 0.3;
/// A Newton step leaves about this share of its gain if the loss is not quadratic.
constexpr double kCurvedRoundShare = 0.1;
/// The last steps end at this share of the gap that is allowed.
constexpr double kGapShare = 0.3;
constexpr int kMostLastSteps = 20;
/// They are solved until this share of their gain is left.
constexpr double kLastShare = 1e-4;
/// Pairs come so many at first, and then twice as many each time.
constexpr std::size_t kFirstPairs = 4;

/// The fit with one set of shapes.
struct Stage {
  Stage(const Context& context, ShapedData own, const FitOptions& given, const Stage* last,
        const std::function<bool()>& is_due)
      : shaped(std::move(own)),
        data(shaped.banded()),
        options(unit_penalty(shaped.translate(given))),
        problem(context, data, options),
        parts(find_parts(problem, shaped)),
        newton(problem, shaped.block(), last == nullptr ? Buffer<double>() : last->weights_for(problem), is_due) {}

  static FitOptions unit_penalty(FitOptions options) {
    options.penalty = {.l1 = 0, .l2 = 1};
    return options;
  }

  /// The columns of later pairs come before the intercepts.
  [[nodiscard]] Buffer<double> weights_for(const Problem& wider) const {
    const ConstSpan own = newton.weights();
    auto weights = Buffer<double>::zeros(wider.rows().parameter_count());
    std::copy(own.begin(), own.end() - static_cast<std::ptrdiff_t>(problem.outputs()), weights.begin());
    std::ranges::copy(own.last(problem.outputs()), weights.end() - problem.outputs());
    return weights;
  }

  [[nodiscard]] double freedom() const {
    double sum = problem.has_intercept() ? 1 : 0;
    for (const Part& part : parts) sum += part.edf;
    return sum + static_cast<double>(problem.rules().spared());
  }

  ShapedData shaped;
  Dataset data;
  FitOptions options;
  Problem problem;
  std::vector<Part> parts;
  PenalisedNewton newton;
};

class Learner {
 public:
  Learner(const Context& context, ShapedData shaped, const FitOptions& options, const Stopwatch& clock)
      : context_(context),
        options_(options),
        is_due_([&, this] {
          return context_.cancelled() || clock.seconds() >= options_.max_seconds.value_or(INFINITY) ||
                 rounds_ >= options_.max_iterations;
        }),
        stage_(std::make_unique<Stage>(context, std::move(shaped), options, nullptr, is_due_)) {
    const Sampling sampling(stage_->problem);
    start_ = starting_penalty(stage_->problem, stage_->parts, sampling.observations());
    for (Part& part : stage_->parts) part.penalty = start_;
    noise_ = sampling.noise(stage_->newton.derivative(), stage_->newton.curvature(), 1);
  }
  Learner(const Learner&) = delete;
  Learner(Learner&&) = delete;
  Learner& operator=(const Learner&) = delete;
  Learner& operator=(Learner&&) = delete;

  void add_pairs(std::span<const std::shared_ptr<const PlacedAxis>> axes) {
    const auto most = static_cast<std::size_t>(options_.shapes.pairs);
    if (most == 0 || axes.size() < 2) return;
    settle(kRoughGain, kRoughGainPerFreedom);
    PairScreen screen(axes, importance_by_column(), stage_->problem.rows().weights);
    for (std::size_t batch = kFirstPairs; pairs_ < most && !is_due_(); batch *= 2) {
      const auto chosen = screen.choose(stage_->problem, stage_->newton.derivative(), stage_->newton.curvature(),
                                        noise_, std::min(batch, most - pairs_));
      if (chosen.empty()) break;
      grow(chosen);
      if (pairs_ < most) settle(kRoughGain, kRoughGainPerFreedom);
    }
  }

  Learnt finish() {
    settle(kFineGain, kFineGainPerFreedom);
    Stage& stage = *stage_;
    const bool were_weakened =
        weaken_sparse_parts(stage.problem, stage.options, stage.shaped.block(), noise_, is_due_, stage.parts);
    const bool was_cut_short = is_due_();
    for (int count = 0; count < kMostLastSteps && !is_due_(); ++count) {
      const double value = stage.newton.value();
      const double target = kGapShare * options_.tol * smaller(value, stage.problem.targets().null_value - value);
      if (count > 0 && stage.newton.gap() < target) break;
      if (stage.newton.step(stage.parts, {kLastShare, 0}) < kValueRounding * value * 1e-6) break;
    }
    if (were_weakened) stage.newton.measure_freedom(stage.parts);
    return {stage.shaped,
            with_penalties(stage.options, stage.problem, stage.parts),
            {stage.parts.begin(), stage.parts.end()},
            stage.problem.model_of(stage.newton.weights()),
            rounds_,
            was_cut_short,
            stage.newton.covariance(noise_)};
  }

 private:
  void settle(double least_gain, double gain_per_freedom) {
    Stage& stage = *stage_;
    const Sampling sampling(stage.problem);
    for (int round = 0; round < kMostRoundsAtOnce && (round == 0 || !is_due_()); ++round) {
      const double enough = larger(least_gain, gain_per_freedom * stage.freedom());
      const double step_gain = stage.newton.step(stage.parts, {kRoundShare, kEnoughShare * enough * noise_});
      stage.newton.measure_freedom(stage.parts);
      const double before =
          std::exchange(noise_, sampling.noise(stage.newton.derivative(), stage.newton.curvature(), stage.freedom()));
      const double gain = update_penalties(stage.problem, stage.newton.weights(), noise_, start_, stage.parts);
      ++rounds_;
      const std::string progress = fmt::format("learning penalties: round {}, {}, {:.1f} degrees of freedom", rounds_,
                                               counted(pairs_, "pair"), stage.freedom());
      context_.observer.working(progress);
      context_.observer.detail(progress);
      if (gain < enough &&
          (stage.problem.rows().traits().is_quadratic ? kRoundShare : kCurvedRoundShare) * step_gain / before < enough)
        break;
    }
  }

  void grow(std::span<const PairScreen::Choice> chosen) {
    std::vector<Shape> pairs;
    for (const PairScreen::Choice& choice : chosen) pairs.push_back(choice.pair);
    auto next = std::make_unique<Stage>(context_, stage_->shaped.with_pairs(pairs), options_, stage_.get(), is_due_);
    const std::size_t old = stage_->parts.size();
    std::ranges::copy(stage_->parts, next->parts.begin());
    for (std::size_t at = 0; at < chosen.size(); ++at) next->parts[old + at].penalty = chosen[at].penalty;
    stage_ = std::move(next);
    pairs_ += chosen.size();
  }

  /// About the variance of each column's part of the margins.
  [[nodiscard]] std::vector<double> importance_by_column() const {
    const Encoding& encoding = *stage_->shaped.encoding();
    const Problem& problem = stage_->problem;
    std::vector<double> importance(encoding.columns.size());
    for (const Part& part : stage_->parts) {
      const std::size_t table_column =
          part.term < encoding.terms.size()
              ? encoding.terms[part.term].column
              : stage_->shaped.block().shapes()[part.term - encoding.terms.size()].along->axis.column;
      for (const std::size_t column : part.columns) {
        const double* own = &stage_->newton.weights()[column * problem.outputs()];
        importance[table_column] += problem.square(column) * dot(own, own, problem.outputs());
      }
    }
    return importance;
  }

  const Context& context_;
  const FitOptions& options_;
  std::int64_t rounds_ = 0;
  std::size_t pairs_ = 0;
  std::function<bool()> is_due_;
  std::unique_ptr<Stage> stage_;
  double start_ = 0;
  double noise_ = 0;
};

}  // namespace

Learnt learn(const Context& context, const Dataset& data, const FitOptions& options, ShapePlan plan,
             const Stopwatch& clock) {
  Learner learner(context, {data, options.shapes.table, std::move(plan.shapes)}, options, clock);
  learner.add_pairs(plan.pair_axes);
  return learner.finish();
}

}  // namespace sparsefit
