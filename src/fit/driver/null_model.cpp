#include "fit/driver/null_model.hpp"

#include "backend/cpu/cpu_backend.hpp"
#include "fit/plan/survey.hpp"
#include "objective/objective.hpp"

namespace sparsefit {
namespace {

/// As a share of F₀ itself, since other fits measure their gains from it.
constexpr double kNullTolerance = 1e-10;
/// A null model that needs more is near enough to start from.
constexpr std::int64_t kMostNullIterations = 2000;

}  // namespace

bool needs_null_fit(const Problem& problem) {
  return problem.rules().spared() > 0 || problem.rules().excludes_zero() ||
         (problem.outputs() > 1 && problem.targets().has_offsets);
}

FitResult fit_null_model(const Problem& problem, FitOptions options, const Stopwatch& clock) {
  options.penalty = {.l1 = 0, .l2 = 0, .holds_weights = true};
  options.solver.reset();
  options.device = Device::cpu;
  options.tol = kNullTolerance;
  options.max_iterations = kMostNullIterations;
  return run_plan({.problem = problem, .options = options, .clock = clock, .listener = &Observer::silent()},
                  make_plan(gather_facts(problem, options), options));
}

double emptying_l1(const Problem& problem, FitOptions options) {
  const auto backend = make_cpu_backend(problem.rows());
  const bool is_fitted = needs_null_fit(problem) || problem.rows().traits().has_kink;
  const FitResult null = is_fitted ? fit_null_model(problem, options) : FitResult();
  options.penalty = {.l1 = 1, .l2 = 0};
  const Penalty unit = problem.penalty(options);
  Objective objective(problem, unit, *backend);
  Point point = objective.make_point();
  is_fitted ? objective.start_at(point, null.weights)
            : objective.start_at_intercepts(point, problem.targets().null_intercepts);
  objective.pull_back(is_fitted ? ConstSpan(null.slopes) : point.derivative, point.parameters, 0, point.gradient);
  const CoordinateFacts& at = objective.coordinates();
  double largest = 0;
  for (std::size_t i = 0; i < at.features * at.outputs; ++i) {
    const double pull = at.limits(i).felt(point.parameters.data()[i], point.gradient.data()[i]);
    if (at.l1[i / at.outputs] > 0) largest = larger(largest, std::fabs(pull) / at.l1[i / at.outputs]);
  }
  return largest;
}

}  // namespace sparsefit
