#include <fmt/format.h>

#include "base/error.hpp"
#include "fit/diagnosis/dependent_columns.hpp"
#include "fit/diagnosis/separation.hpp"
#include "fit/diagnosis/twin_columns.hpp"
#include "fit/driver/fit_run.hpp"
#include "fit/plan/catalogue.hpp"
#include "objective/kept_work.hpp"

namespace sparsefit {
namespace {

/// The gradient's square jumps about, so only halving counts. The gap is steadier.
constexpr double kStationarityGain = 0.5;
constexpr double kGapGain = 0.98;
/// Longer than any plateau that L-BFGS's history or a restart of momentum causes.
constexpr int kMostIdleIterations = 50;

/// Notices when neither the objective nor its gradient nor its gap has improved beyond rounding for a long while.
class Stagnation {
 public:
  bool after(const Progress& progress) {
    bool improved = progress.gains_unseen;
    if (progress.value && *progress.value < best_value_ * (1 - 2 * kValueRounding)) {
      best_value_ = *progress.value;
      improved = true;
    }
    if (progress.guess && progress.guess->stationarity < kStationarityGain * best_stationarity_) {
      best_stationarity_ = progress.guess->stationarity;
      improved = true;
    }
    if (progress.guess && progress.guess->gap < kGapGain * best_gap_) {
      best_gap_ = progress.guess->gap;
      improved = true;
    }
    idle_ = improved ? 0 : idle_ + 1;
    return idle_ > kMostIdleIterations;
  }

 private:
  double best_value_ = INFINITY;
  double best_stationarity_ = INFINITY;
  double best_gap_ = INFINITY;
  int idle_ = 0;
};

std::string stall_advice(const FitRun& run) {
  return fmt::format(
      "stalled: rounding hides whether the objective is within ‹tol› {:g} of its optimum. Centre any features whose "
      "offset dwarfs their spread{}.",
      run.request.options.tol, run.shortcuts());
}

void save_weights(FitRun& run) {
  Snapshot state;
  state.weights = run.host_copy(run.objective.weights(run.point));
  run.request.checkpoints->save(std::move(state));
}

Gap end_at_limit(FitRun& run, Solver* solver) {
  const Gap gap = run.stopping.at_end(solver, run.point);
  if (run.result.status == Status::limit && gap.certified && gap.size <= run.stopping.target(run.point.value()))
    run.end_with(Status::converged);
  return gap;
}

/// Nothing unless the start is provably near enough.
std::optional<Gap> gap_of_finished_start(FitRun& run) {
  if (!run.objective.is_certifiable() || run.objective.rows().traits().has_kink) return std::nullopt;
  run.objective.differentiate(run.point);
  if (guess_gap(run.objective, run.point).gap > run.stopping.target(run.point.value())) return std::nullopt;
  run.stopping.evaluate_as_written(run.point);
  const Gap gap = run.stopping.of_point(run.point, false);
  if (gap.size > run.stopping.target(run.point.value())) return std::nullopt;
  run.end_with(Status::converged);
  return gap;
}

/// Steps until the run ends, giving its gap, or until the next solver should take over, giving nothing.
std::optional<Gap> drive(FitRun& run, Solver& solver, bool has_successor, double most_passes) {
  const bool may_separate = !run.objective.is_certifiable() && run.objective.rows().traits().gives_probabilities &&
                            !run.request.problem.targets().has_offsets;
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
                   "penalty, such as ‹C› 1.");
      return run.stopping.at_end(&solver, run.point);
    }
    const auto gap = run.stopping.after_step(solver, run.point, progress);
    if (gap && gap->size <= run.stopping.target(run.point.value())) {
      run.end_with(Status::converged);
      return gap;
    }
    if (gap) {
      run.record(run.point.value(), gap->size);
    } else if (progress.value) {
      const bool has_gap = progress.guess && run.objective.is_certifiable();
      run.record(value, has_gap ? std::optional(progress.guess->gap) : std::nullopt);
    }
    if (progress.value && run.checkpoint_is_due()) save_weights(run);
    if (progress.stuck && !has_successor && !run.objective.should_stop()) {
      run.end_with(Status::stalled, stall_advice(run));
      return gap;
    }
    if (run.must_end()) return end_at_limit(run, &solver);
    if (has_successor && (progress.stuck || progress.slow || run.objective.passes() > most_passes)) return std::nullopt;
  }
}

/// Without a penalty there may be no optimum, and without L2 there may be many.
void inspect_optimum(FitRun& run, Gap& gap) {
  const Penalty& penalty = run.objective.penalty();
  if (run.result.status == Status::unbounded || penalty.holds_weights) return;
  const bool is_separated = (penalty.is_none() || penalty.spares_features) &&
                            warn_of_partial_separation(run.context(), run.request.observer());
  if (run.result.status != Status::converged) return;
  const double before = run.point.value();
  const double allowance = run.stopping.target(before) - gap.size;
  if (penalty.l1 > 0) thin_out_weights(run.context(), allowance);
  if (penalty.is_none() && !penalty.has_limits && !is_separated && !gap.has_full_rank)
    shorten_weights(run.context(), allowance, run.request.observer());
  gap.size += larger(run.point.value() - before, 0);
}

}  // namespace

FitResult run_to_tolerance(const FitRequest& request, const Plan& plan, Backend& backend) {
  FitRun run(request, plan.methods, backend);
  for (std::size_t stage = 0;;) {
    run.result.solver = name_of(plan.solvers[stage]);
    if (stage == 0) run.record(run.point.value(), std::nullopt);
    std::unique_ptr<Solver> solver;
    std::optional<Gap> gap;
    try {
      if (stage == 0 && request.may_be_done) gap = gap_of_finished_start(run);
      if (!gap) solver = solver_kind(plan.solvers[stage]).make(run.context());
      if (!gap) gap = drive(run, *solver, stage + 1 < plan.solvers.size(), plan.most_passes);
    } catch (const CutShort&) {
      run.must_end();
      gap = end_at_limit(run, solver.get());
    }
    if (gap) {
      unless_cut_short([&] { inspect_optimum(run, *gap); });
      const bool keeps_dual = request.bench != nullptr && run.objective.rows().traits().has_kink;
      const bool gives_dual = run.objective.penalty().holds_weights;
      const ConstSpan theta = solver && (keeps_dual || gives_dual) ? solver->dual_point().theta : ConstSpan();
      if (gives_dual) run.result.slopes = run.host_copy(theta.empty() ? run.point.derivative : theta);
      if (keeps_dual) run.objective.kept().dual_point = run.host_copy(theta);
      if (request.checkpoints != nullptr) save_weights(run);
      return run.finish(*gap);
    }
    stage = run.objective.passes() > plan.most_passes ? plan.solvers.size() - 1 : stage + 1;
    solver->settle();
    run.objective.weights(run.point);
    run.objective.evaluate_weights(run.point);
    request.observer().note(fmt::format("{} gains too little per pass after {} iterations; {} takes over",
                                        run.result.solver, run.result.iterations, name_of(plan.solvers[stage])));
  }
}

}  // namespace sparsefit
