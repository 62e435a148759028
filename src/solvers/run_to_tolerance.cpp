#include <fmt/format.h>

#include <cfloat>

#include "objective/separation.hpp"
#include "solvers/catalogue.hpp"
#include "solvers/fit_run.hpp"

namespace sparsefit {
namespace {

/// Notices when neither the objective nor its gradient nor its gap has improved beyond rounding for a long while.
class Stagnation {
 public:
  bool after(const Progress& progress) {
    bool improved = false;
    if (progress.value && *progress.value < best_value_ * (1 - 16 * DBL_EPSILON)) {
      best_value_ = *progress.value;
      improved = true;
    }
    if (progress.guess && progress.guess->stationarity < 0.5 * best_stationarity_) {
      best_stationarity_ = progress.guess->stationarity;
      improved = true;
    }
    if (progress.guess && progress.guess->gap < 0.98 * best_gap_) {
      best_gap_ = progress.guess->gap;
      improved = true;
    }
    idle_ = improved ? 0 : idle_ + 1;
    return idle_ > 50;
  }

 private:
  double best_value_ = INFINITY;
  double best_stationarity_ = INFINITY;
  double best_gap_ = INFINITY;
  int idle_ = 0;
};

std::string stall_advice(const Options& options) {
  return fmt::format(
      "stalled: rounding hides whether the objective is within --tol {:g} of its optimum. Loosen --tol, strengthen "
      "the penalty, {}or centre features whose offset dwarfs their spread.",
      options.tol, options.solver == "auto" ? "" : "try --solver auto, ");
}

void save_weights(FitRun& run) {
  Snapshot state;
  state.weights = run.host_copy(run.objective.weights(run.point));
  run.request.checkpoints->save(std::move(state));
}

/// Steps until the run ends, giving its gap, or until the next solver should take over, giving nothing.
std::optional<Gap> drive(FitRun& run, Solver& solver, bool has_successor) {
  const bool may_separate = run.objective.penalty().is_none() && run.objective.rows().loss != Loss::squared;
  Stagnation stagnation;
  double value = run.point.value();
  for (;;) {
    Progress progress = solver.step(run.stopping.target(value));
    ++run.result.iterations;
    progress.stuck = stagnation.after(progress) || progress.stuck;
    value = progress.value.value_or(value);
    if (may_separate && progress.value && separates_classes(run.objective, run.point)) {
      run.end_with(Status::unbounded,
                   "the classes are completely separated, so without a penalty the weights grow without end. Add a "
                   "penalty, such as -C 1.");
      return run.stopping.at_end(solver, run.point);
    }
    const auto gap = run.stopping.after_step(solver, run.point, progress);
    if (gap && gap->size <= run.stopping.target(run.point.value())) {
      run.end_with(Status::converged);
      return gap;
    }
    if (gap) {
      run.record(run.point.value(), gap->size);
    } else if (progress.value) {
      const bool has_gap = progress.guess && !run.objective.penalty().is_none();
      run.record(value, has_gap ? std::optional(progress.guess->gap) : std::nullopt);
    }
    if (progress.value && run.checkpoint_is_due()) save_weights(run);
    if (progress.stuck && !has_successor) {
      run.end_with(Status::stalled, stall_advice(run.request.options));
      return gap;
    }
    if (run.must_end()) return run.stopping.at_end(solver, run.point);
    if (has_successor && (progress.stuck || progress.slow)) return std::nullopt;
  }
}

}  // namespace

FitResult run_to_tolerance(const FitRequest& request, const Plan& plan) {
  FitRun run(request, *plan.backend, request.problem.targets().null_intercepts);
  for (std::size_t stage = 0;; ++stage) {
    run.result.solver = plan.solvers[stage];
    if (stage == 0) run.record(run.point.value(), std::nullopt);
    const auto solver = solver_kind(plan.solvers[stage]).make(run.context());
    if (const auto gap = drive(run, *solver, stage + 1 < plan.solvers.size())) {
      if (run.result.status != Status::unbounded) warn_of_one_class_features(run.objective, request.observer);
      if (request.checkpoints != nullptr) save_weights(run);
      return run.finish(*gap);
    }
    solver->settle();
    run.objective.weights(run.point);
    run.objective.evaluate_weights(run.point);
    request.observer.note(fmt::format("{} gains too little per pass after {} iterations; {} takes over",
                                      plan.solvers[stage], run.result.iterations, plan.solvers[stage + 1]));
  }
}

}  // namespace sparsefit
