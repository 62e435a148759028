#include "fit/fitter/fitter.hpp"

#include "fit/driver/null_model.hpp"
#include "fit/plan/survey.hpp"

namespace sparsefit {

Fitter::Fitter(const Context& context, const Dataset& data, const FitOptions& options, const HeldOut& held_out,
               const Stopwatch& clock, std::shared_ptr<PreparedColumns> columns)
    : clock_(clock),
      options_(options),
      problem_(context, data, options, held_out.flags, held_out.folds, std::move(columns)) {}

FitResult Fitter::solve(const FitOptions& options, const FitHooks& hooks, std::span<const double> start) const {
  const Stopwatch clock = null_weights_ ? Stopwatch() : clock_;  // the first fit pays for the preparation
  if (std::exchange(has_terms_, !options.penalty.terms.empty()) || has_terms_) {
    const bool had_spared = problem_.rules().spared() > 0;
    problem_.weigh_terms(options.penalty);
    if (had_spared || problem_.rules().spared() > 0) null_weights_.reset();
  }
  const Plan plan = survey_and_plan(problem_, options, hooks.company);
  if (!null_weights_) {
    null_weights_ = needs_null_fit(problem_)
                        ? Buffer<double>(ConstSpan(fit_null_model(problem_, options, clock).weights))
                        : Buffer<double>();
  }
  if (hooks.company.has_siblings && !plan.starts_warm) start = {};
  FitRequest request{problem_,          options,       clock, start, {}, hooks.higher_score_is_better,
                     hooks.checkpoints, *null_weights_};
  request.may_be_done = !start.empty() && !hooks.company.has_siblings;
  if (hooks.company.has_siblings) request.bench = &bench_;
  if (hooks.score)
    request.score = [&](std::span<const double> weights) { return hooks.score(problem_.model_of(weights)); };
  FitResult result = run_plan(request, plan);
  problem_.data().check_source();
  if (const double absent = problem_.absent_penalty(options); absent > 0) {
    result.gap *= result.gap < 1 || result.is_exact ? result.objective / (result.objective + absent) : 1;
    result.is_exact = false;
    result.objective += absent;
    for (HistoryEntry& entry : result.history) entry.objective += absent;
  }
  return result;
}

Fit Fitter::fit(const FitOptions& options, const FitHooks& hooks) const {
  const Buffer<double> start = hooks.start == nullptr ? Buffer<double>() : problem_.weights_of(*hooks.start);
  FitResult result = solve(options, hooks, start);
  return {std::move(static_cast<FitSummary&>(result)), model_of(result.weights)};
}

Model Fitter::model_of(ConstSpan weights) const {
  const bool has_d2 = problem_.rows().traits().has_log_link && problem_.rules().spared() > 0;
  return problem_.model_of(weights, has_d2 ? ConstSpan(*null_weights_) : ConstSpan());
}

Fit Fitter::give_up(const FitHooks& hooks) const {
  auto weights = Buffer<double>::zeros(problem_.rows().parameter_count());
  std::ranges::copy(problem_.targets().null_intercepts, weights.end() - problem_.outputs());
  if (hooks.start != nullptr) weights = problem_.weights_of(*hooks.start);
  Fit fit;
  fit.objective = problem_.targets().null_value * problem_.value_unit();
  fit.gap = 1;
  fit.model = problem_.model_of(weights);
  return fit;
}

}  // namespace sparsefit
