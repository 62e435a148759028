#include "solvers/fit_run.hpp"

#include <fmt/format.h>

#include "core/cluster.hpp"
#include "core/interrupt.hpp"

namespace sparsefit {
namespace {

double share_of(double gap, double value) { return value > 0 ? smaller(gap / value, 1) : 0; }

}  // namespace

FitRun::FitRun(const FitRequest& fit_request, Backend& backend, std::span<const double> intercepts)
    : request(fit_request),
      objective(request.problem, request.problem.penalty(request.options), backend),
      point(objective.make_point()),
      stopping(objective, request.options.tol, context().should_stop) {
  result.device = backend.name();
  if (const Snapshot* resumed = request.checkpoints != nullptr ? request.checkpoints->resumed() : nullptr) {
    backend.upload(resumed->weights, point.weights);
    objective.evaluate_weights(point);
  } else if (request.start.empty()) {
    objective.start_at_intercepts(point, intercepts);
  } else {
    objective.start_at(point, request.start);
  }
}

Buffer<double> FitRun::host_copy(ConstSpan values) const {
  Buffer<double> staging;
  return Buffer<double>(objective.backend().on_host(values, staging));
}

SolverContext FitRun::context() {
  return {objective, point, request.options,
          [this] { return cluster().any(pending_interrupt() != 0 || out_of_time()); }};
}

bool FitRun::out_of_time() const {
  return request.options.max_seconds && request.clock.seconds() >= *request.options.max_seconds;
}

void FitRun::end_with(Status status, std::string advice) {
  result.status = status;
  result.advice = std::move(advice);
}

bool FitRun::must_end() {
  const char* shortcut = request.options.solver == "adam" ? "lower --epochs" : "loosen --tol";
  if (cluster().any(pending_interrupt() != 0)) {
    end_with(Status::interrupted, "interrupted; the model is the best so far.");
  } else if (cluster().any(out_of_time())) {
    end_with(Status::limit, fmt::format("stopped at --max-seconds {}. Raise it, or {}.",
                                        request.options.max_seconds.value_or(0), shortcut));
  } else if (result.iterations >= request.options.max_iterations) {
    end_with(Status::limit,
             fmt::format("stopped at --max-iterations {}. Raise it, {}, or try {}.", request.options.max_iterations,
                         shortcut, request.options.solver == "auto" ? "a stronger penalty" : "--solver auto"));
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
  request.observer.fitting(result.solver, entry);
}

FitResult FitRun::finish(const Gap& gap) {
  const double value = point.value();
  const bool is_last_recorded = result.history.back().objective == value * request.problem.value_unit();
  record(value, gap.size, is_last_recorded ? result.history.back().validation : std::nullopt);
  result.objective = value * request.problem.value_unit();
  result.gap = share_of(gap.size, value);
  result.certified = gap.certified && !objective.penalty().is_none();
  result.passes = objective.passes();
  objective.weights(point);
  result.weights = objective.backend().take_to_host(std::move(point.weights));
  result.margins = objective.backend().take_to_host(std::move(point.margins));
  return std::move(result);
}

}  // namespace sparsefit
