#include "fit/driver/fit_run.hpp"

#include <fmt/format.h>
#include <fmt/ranges.h>

#include "objective/kept_work.hpp"
#include "runtime/cluster.hpp"

namespace sparsefit {
namespace {

/// Below this share of F₀, an objective is zero to the precision of a double.
constexpr double kRoundingShare = 0x1p-54;

/// A larger gap would be shown as 1, and says as little.
constexpr double kLargestUsefulGap = 0.995;

/// Under a log link, a start that is so many times worse than the null model would take long to recover from.
constexpr double kWorstStart = 10;

double share_of(double gap, double value) {
  if (value <= 0) return 0;
  return gap / value < kLargestUsefulGap ? gap / value : 1;
}

}  // namespace

FitRun::FitRun(const FitRequest& fit_request, const Methods& methods, Backend& backend, bool from_zero)
    : request(fit_request),
      objective(take_objective(methods, backend)),
      point(objective.make_point()),
      stopping(objective, request.options.tol) {
  result.device = backend.name();
  const Targets& targets = request.problem.targets();
  const auto start_at_null = [&] {
    if (request.null_weights.empty()) return objective.start_at_intercepts(point, targets.null_intercepts);
    objective.start_at(point, request.null_weights);
    stopping.set_null_value(point.value());
  };
  const Snapshot* resumed = request.checkpoints != nullptr ? request.checkpoints->resumed() : nullptr;
  if (!request.null_weights.empty() || (resumed == nullptr && request.start.empty() && !from_zero)) start_at_null();
  if (resumed != nullptr) {
    backend.upload(resumed->weights, point.weights);
    objective.evaluate_weights(point);
  } else if (!request.start.empty()) {
    objective.start_at(point, request.start);
    if (objective.rows().traits().has_log_link && !(point.value() < kWorstStart * stopping.null_value()))
      start_at_null();
  } else if (from_zero) {
    objective.start_at_intercepts(point, std::vector<double>(targets.outputs));
  }
}

Objective& FitRun::take_objective(const Methods& methods, Backend& backend) {
  const Penalty penalty = request.problem.penalty(request.options);
  const auto is_due = [this] { return request.problem.context().cancelled() || out_of_time(); };
  const bool is_kept = request.bench != nullptr && request.bench->backend.get() == &backend;
  std::unique_ptr<Objective>& slot = is_kept ? request.bench->objective : own_objective;
  if (slot && slot->carry_on(penalty, methods, is_due)) return *slot;
  Buffer<double> dual_point = slot ? std::move(slot->kept().dual_point) : Buffer<double>();
  slot.reset();
  slot = std::make_unique<Objective>(request.problem, penalty, backend, methods, is_due);
  slot->kept().dual_point = std::move(dual_point);
  return *slot;
}

Buffer<double> FitRun::host_copy(ConstSpan values) const {
  Buffer<double> staging;
  return Buffer<double>(objective.backend().on_host(values, staging));
}

SolverContext FitRun::context() { return {objective, point, request.options}; }

bool FitRun::out_of_time() const {
  return request.options.max_seconds && request.clock.seconds() >= *request.options.max_seconds;
}

void FitRun::end_with(Status status, std::string advice) {
  result.status = status;
  result.advice = std::move(advice);
}

std::string FitRun::shortcuts() const {
  const FitOptions& options = request.options;
  if (options.solver == SolverId::adam) return options.adam.epochs > 1 ? ", or lower ‹epochs›" : "";
  if (options.solver) return ", loosen ‹tol›, or try ‹solver› auto";
  const bool has_weights = point.l1 + point.l2 > 0;
  if (objective.penalty().is_none()) return ", loosen ‹tol›, or add a penalty";
  return has_weights ? ", loosen ‹tol›, or try a stronger penalty" : ", or loosen ‹tol›";
}

bool FitRun::must_end() {
  request.problem.data().check_source();
  if (objective.cluster().any(request.problem.context().cancelled())) {
    end_with(Status::interrupted, "interrupted; the model is the best so far.");
  } else if (objective.cluster().any(out_of_time())) {
    end_with(Status::limit, fmt::format("stopped at ‹max_seconds› {}. Raise it{}.",
                                        request.options.max_seconds.value_or(0), shortcuts()));
  } else if (result.iterations >= request.options.max_iterations) {
    end_with(Status::limit,
             fmt::format("stopped at ‹max_iterations› {}. Raise it{}.", request.options.max_iterations, shortcuts()));
  } else {
    return false;
  }
  return true;
}

void FitRun::record(double value, std::optional<double> gap, std::optional<double> validation) {
  const HistoryEntry entry{result.iterations, request.clock.seconds(), value * request.problem.value_unit(),
                           gap ? std::optional(share_of(*gap, value)) : std::nullopt, validation};
  if (!result.history.empty() && result.history.back().iteration == entry.iteration) result.history.pop_back();
  result.history.push_back(entry);
  request.observer().fitting(result.solver, entry);
}

FitResult FitRun::finish(const Gap& gap) {
  const double value = point.value();
  const bool is_last_recorded = result.history.back().objective == value * request.problem.value_unit();
  // When all of F is negligible, F* ≥ 0 is the whole proof. The part of F that is mere rounding is then no gap.
  const double rounding = kRoundingShare * request.problem.targets().null_value;
  result.is_exact = (result.status == Status::converged || value <= rounding) && share_of(gap.size, value) == 1;
  const double size = result.is_exact ? larger(value - rounding, 0) : gap.size;
  record(value, size, is_last_recorded ? result.history.back().validation : std::nullopt);
  result.objective = value * request.problem.value_unit();
  result.gap = share_of(size, value);
  result.certified = gap.certified && objective.is_certifiable() && result.gap < 1;
  result.passes = objective.passes();
  if (!objective.used_systems().empty())
    request.observer().detail(fmt::format("Newton systems: {}", fmt::join(objective.used_systems(), ", ")));
  objective.weights(point);
  result.weights = objective.backend().take_to_host(std::move(point.weights));
  result.margins = objective.backend().take_to_host(std::move(point.margins));
  return std::move(result);
}

}  // namespace sparsefit
