#include <fmt/format.h>

#include <cmath>

#include "base/error.hpp"
#include "fit/diagnosis/dependent_columns.hpp"
#include "fit/diagnosis/separation.hpp"
#include "fit/driver/fit_run.hpp"
#include "solvers/adam/adam.hpp"

namespace sparsefit {
namespace {

/// Beyond this factor, a percentage says no more than "far".
constexpr double kLargestFactorShown = 10;

/// Adam's epochs, with early stopping and checkpoints.
class EpochLoop {
 public:
  EpochLoop(FitRun& run, Adam& adam)
      : run_(run), request_(run.request), adam_(adam), lowest_parameters_(run.objective.parameter_vector()) {
    const Snapshot* resumed = request_.checkpoints != nullptr ? request_.checkpoints->resumed() : nullptr;
    if (resumed == nullptr) return;
    adam.restore(resumed->epoch, resumed->moments);
    run.result.iterations = resumed->epoch;
    best_epoch_ = resumed->best_epoch;
    best_score_ = resumed->best_score;
    best_weights_.append(resumed->best_weights);
  }

  void run() {
    run_.record(run_.point.value(), std::nullopt);
    for (bool ended = run_.result.iterations > 0 && run_.must_end(); !is_finished() && !ended;) {
      keep_if_lowest();
      adam_.step(0);
      ++run_.result.iterations;
      if (!std::isfinite(run_.point.value())) throw InputError("adam diverged. Lower ‹learning_rate›.");
      run_.record(run_.point.value(), std::nullopt, validate());
      ended = run_.must_end();
      const bool is_whole = adam_.finished_epochs() == run_.result.iterations;
      if (is_whole && request_.checkpoints != nullptr && (ended || is_finished() || run_.checkpoint_is_due())) save();
    }
    if (is_finished()) run_.end_with(Status::finished);
    if (!best_weights_.empty()) {
      if (best_epoch_ == run_.result.iterations) return;
      run_.objective.backend().upload(best_weights_, run_.point.weights);
      run_.objective.evaluate_weights(run_.point);
      note_kept(best_epoch_, "the best on the validation data");
    } else if (!is_finished() && lowest_value_ < run_.point.value()) {
      std::swap(run_.point.parameters, lowest_parameters_);
      run_.objective.evaluate(run_.point);
      note_kept(lowest_epoch_, "which had the lowest objective");
    }
  }

  /// Whether the validation data chose an epoch before the last, which is then short of the optimum on purpose.
  [[nodiscard]] bool stopped_early() const {
    return stops_early() && best_epoch_ > 1 && best_epoch_ < run_.result.iterations;
  }

 private:
  void note_kept(std::int64_t epoch, std::string_view reason) {
    request_.observer().note(fmt::format("keeping epoch {} of {}, {}", epoch, run_.result.iterations, reason));
  }

  /// For a run that is cut short. One that finishes ends on its last epoch, as Adam does elsewhere.
  void keep_if_lowest() {
    if (stops_early() || run_.point.value() >= lowest_value_) return;
    lowest_value_ = run_.point.value();
    lowest_epoch_ = run_.result.iterations;
    std::swap(run_.point.parameters, lowest_parameters_);  // an epoch moves the weights, and derives these anew
  }

  [[nodiscard]] bool stops_early() const { return request_.score && request_.options.adam.patience > 0; }
  [[nodiscard]] bool is_finished() const {
    const std::int64_t epochs = adam_.finished_epochs();
    return epochs == request_.options.adam.epochs ||
           (stops_early() && epochs - best_epoch_ >= request_.options.adam.patience);
  }

  std::optional<double> validate() {
    if (!request_.score) return std::nullopt;
    Buffer<double> weights = run_.host_copy(run_.point.weights);
    const double score = request_.score(weights);
    const double badness = request_.higher_score_is_better ? -score : score;
    if (stops_early() && badness < best_score_) {
      best_score_ = badness;
      best_epoch_ = run_.result.iterations;
      best_weights_ = std::move(weights);
    }
    return score;
  }

  void save() {
    request_.checkpoints->save({adam_.finished_epochs(), best_epoch_, best_score_, run_.host_copy(run_.point.weights),
                                run_.host_copy(adam_.moments()), Buffer<double>(std::span(best_weights_))});
  }

  FitRun& run_;
  const FitRequest& request_;
  Adam& adam_;
  double best_score_ = INFINITY;
  std::int64_t best_epoch_ = 0;
  Buffer<double> best_weights_;
  double lowest_value_ = INFINITY;
  std::int64_t lowest_epoch_ = 0;
  Vector lowest_parameters_;
};

/// An objective this share above the optimum makes a visibly worse model.
constexpr double kFarShare = 0.05;
/// The multiplications that looking for a lower point may always take: some tens of milliseconds.
constexpr double kFreeWork = 3e7;
constexpr double kMostProbeSteps = 50;

/// The objective after some L-BFGS steps from the run's point, at about half of Adam's passes on large data.
double probe_for_lower_value(FitRun& run) {
  const Problem& problem = run.request.problem;
  const auto work =
      static_cast<double>((problem.data().total_nonzeros + problem.data().total_rows) * problem.outputs());
  const double steps =
      smaller(larger(kFreeWork / work, static_cast<double>(run.result.iterations) / 2), kMostProbeSteps);
  Point point = run.objective.make_point();
  run.objective.backend().copy(run.point.parameters, point.parameters);
  run.objective.evaluate(point);
  const SolverContext context{run.objective, point, run.request.options};
  const auto solver = make_lbfgs(context);
  for (int step = 0; step < steps && !run.objective.should_stop() && !solver->step(0).stuck; ++step) {
  }
  return smaller(point.value(), run.stopping.null_value());
}

/// The gap only bounds the distance from above, so a lower point must show that it is large.
void warn_if_far_from_optimum(FitRun& run, const Gap& gap) {
  const double value = run.point.value();
  const double null_value = run.stopping.null_value();
  if (gap.size <= kFarShare * (value - gap.size)) return;
  const double lower = probe_for_lower_value(run);
  // Where the optimum is near zero, any remainder is a large share of it; F₀ says whether it matters.
  if (value - lower <= kFarShare * larger(lower, kFarShare * null_value)) return;
  const auto& history = run.result.history;
  const bool is_falling = history.size() < 2 ||
                          std::ranges::min(history, {}, &HistoryEntry::objective).iteration == history.back().iteration;
  const bool is_linear = run.request.options.adam.decays_linearly;
  run.request.observer().warn(fmt::format(
      "adam ended {} above the optimum{}. {}, or use ‹solver› auto.",
      value < kLargestFactorShown * lower ? fmt::format("at least {:.0f}%", std::floor(100 * (value / lower - 1)))
                                          : "far",
      value > null_value ? ", and above a model with no weights" : "",
      is_falling ? "It was still improving: raise ‹epochs› or ‹learning_rate›"
                 : (is_linear ? "Lower ‹learning_rate›" : "Lower ‹learning_rate›, pass ‹schedule› linear")));
}

}  // namespace

FitResult run_epochs(const FitRequest& request, const Plan& plan, Backend& backend) {
  // Adam starts from zero, as its other implementations do, not from the best intercept. Under a log link,
  // that could be many orders of magnitude off.
  FitRun run(request, plan.methods, backend, !request.problem.rows().traits().has_log_link);
  run.result.solver = "adam";
  Adam adam(run.context());
  EpochLoop loop(run, adam);
  loop.run();
  const Gap gap = run.stopping.at_end(&adam, run.point);
  unless_cut_short([&] {
    if (run.result.status == Status::finished && !loop.stopped_early()) warn_if_far_from_optimum(run, gap);
    if (run.objective.free_features() == 0 || !run.objective.system().affords_dense) return;
    // The weights must stay Adam's own, so dependent columns only earn the warning.
    if (!warn_of_partial_separation(run.context(), request.observer()) && run.objective.penalty().is_none())
      shorten_weights(run.context(), -INFINITY, request.observer());
  });
  return run.finish(gap);
}

}  // namespace sparsefit
