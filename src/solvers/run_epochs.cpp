#include <fmt/format.h>

#include <cmath>

#include "core/error.hpp"
#include "solvers/adam.hpp"
#include "solvers/fit_run.hpp"

namespace sparsefit {
namespace {

/// Keeps the weights that scored best on validation data.
class EarlyStopping {
 public:
  explicit EarlyStopping(FitRun& run) : run_(run) {}

  /// True once the score has not improved for `patience` epochs.
  bool after_epoch() {
    const FitRequest& request = run_.request;
    if (!request.score || request.options.patience == 0) return false;
    Buffer<double> staging;
    const auto weights = run_.objective.backend().on_host(run_.point.weights, staging);
    const double score = request.score(weights);
    if (score < best_score_) {
      best_score_ = score;
      best_epoch_ = run_.result.iterations;
      best_weights_ = Buffer<double>(weights);
    }
    return run_.result.iterations - best_epoch_ >= request.options.patience;
  }

  void restore_best() {
    if (best_weights_.empty() || best_epoch_ == run_.result.iterations) return;
    run_.request.observer.note(
        fmt::format("keeping epoch {} of {}, the best on the validation data", best_epoch_, run_.result.iterations));
    run_.objective.backend().upload(best_weights_, run_.point.weights);
    run_.objective.evaluate_weights(run_.point);
  }

 private:
  FitRun& run_;
  double best_score_ = INFINITY;
  std::int64_t best_epoch_ = 0;
  Buffer<double> best_weights_;
};

}  // namespace

FitResult run_epochs(const FitRequest& request, const Plan& plan) {
  // Adam starts from zero, as its other implementations do, not from the best intercept.
  FitRun run(request, *plan.backend, std::vector<double>(request.problem.outputs()));
  run.result.solver = "adam";
  run.record(run.point.value(), std::nullopt);
  Adam adam(run.context());
  EarlyStopping early(run);
  for (;;) {
    adam.step(0);
    ++run.result.iterations;
    if (!std::isfinite(run.point.value())) throw InputError("adam diverged. Lower --learning-rate.");
    run.record(run.point.value(), std::nullopt);
    const bool whole_epoch = adam.finished_epochs() == run.result.iterations;
    if ((early.after_epoch() && whole_epoch) || adam.finished_epochs() == request.options.epochs) {
      run.end_with(Status::finished);
      break;
    }
    if (run.must_end()) break;
  }
  early.restore_best();
  const Gap gap = run.stopping.at_end(adam, run.point);
  if (run.point.value() > request.problem.targets().null_value * (1 + 1e-9)) {
    request.observer.warn(
        "adam ended above the objective of a model with no weights. Try another --learning-rate, "
        "more --epochs, or --solver auto.");
  }
  return run.finish(gap);
}

}  // namespace sparsefit
