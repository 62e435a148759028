#include <fmt/format.h>

#include <cmath>

#include "core/error.hpp"
#include "solvers/adam.hpp"
#include "solvers/fit_run.hpp"

namespace sparsefit {
namespace {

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
      if (!std::isfinite(run_.point.value())) throw InputError("adam diverged. Lower --learning-rate.");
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

 private:
  void note_kept(std::int64_t epoch, std::string_view reason) {
    request_.observer.note(fmt::format("keeping epoch {} of {}, {}", epoch, run_.result.iterations, reason));
  }

  /// For a run that is cut short. One that finishes ends on its last epoch, as Adam does elsewhere.
  void keep_if_lowest() {
    if (stops_early() || run_.point.value() >= lowest_value_) return;
    lowest_value_ = run_.point.value();
    lowest_epoch_ = run_.result.iterations;
    std::swap(run_.point.parameters, lowest_parameters_);  // an epoch moves the weights, and derives these anew
  }

  [[nodiscard]] bool stops_early() const { return request_.score && request_.options.patience > 0; }
  [[nodiscard]] bool is_finished() const {
    const std::int64_t epochs = adam_.finished_epochs();
    return epochs == request_.options.epochs || (stops_early() && epochs - best_epoch_ >= request_.options.patience);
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

}  // namespace

FitResult run_epochs(const FitRequest& request, const Plan& plan) {
  // Adam starts from zero, as its other implementations do, not from the best intercept.
  FitRun run(request, *plan.backend, std::vector<double>(request.problem.outputs()));
  run.result.solver = "adam";
  Adam adam(run.context());
  EpochLoop(run, adam).run();
  const Gap gap = run.stopping.at_end(adam, run.point);
  if (run.point.value() > request.problem.targets().null_value * (1 + 1e-9)) {
    request.observer.warn(
        "adam ended above the objective of a model with no weights. Try another --learning-rate, "
        "more --epochs, or --solver auto.");
  }
  return run.finish(gap);
}

}  // namespace sparsefit
