#include "api/search/search.hpp"

#include <fmt/format.h>

#include "additive/additive_trainer.hpp"
#include "analysis/search/cross_validation.hpp"
#include "api/argument_checks.hpp"

namespace sparsefit {
namespace {

/// Deviances compare only at one θ, so all folds take that of a fit to all rows, with the penalty as it stands.
FitOptions at_one_theta(const Context& context, const Dataset& data, FitOptions options) {
  if (!options.seeks_theta()) return options;
  options.loss = make_additive_trainer(context.silenced(), data, options)->fit(options, {}).model.loss;
  options.estimates_theta = false;
  context.observer.note(
      fmt::format("the folds are fitted and scored at θ = {:.6g}", traits_of(options.loss).parameter_value));
  return options;
}

template <class Result>
Result run_in_folds(Result (*run)(const Context&, const Dataset&, const FitOptions&, const SearchOptions&,
                                  const Validation&),
                    const Context& context, const TrainingData& data, const FitOptions& options, SearchOptions search) {
  if (context.cluster.size() > 1) throw UsageError("folds need all rows in one process.");
  const FitOptions complete = data.complete(options);
  search.metric = checked_metric(search.metric, options.loss, data.train);
  Result result;
  const Validation validation{data.validation ? &*data.validation : nullptr, data.held_out};
  context.threads.run(
      [&] { result = run(context, data.train, at_one_theta(context, data.train, complete), search, validation); });
  return result;
}

}  // namespace

CrossValidation cross_validate(const Context& context, const TrainingData& data, const FitOptions& options,
                               const SearchOptions& search) {
  check_search_options(data.complete(options), search, data.has_validation);
  return run_in_folds<CrossValidation>(cross_validate, context, data, options, search);
}

std::optional<PathPoint> score_in_folds(const Context& context, const TrainingData& data, const FitOptions& options,
                                        const SearchOptions& search) {
  return run_in_folds<std::optional<PathPoint>>(score_in_folds, context, data, options, search);
}

Search search(const Context& context, const TrainingData& data, const FitOptions& options, const SearchOptions& how) {
  const CrossValidation found = cross_validate(context, data, options, how);
  Search result{found.metric, {}, 0, {}};
  for (const ScoredPath& path : found.paths) {
    for (const PathPoint& point : path.points) {
      if (&point == &found.point()) result.chosen = result.trials.size();
      result.trials.push_back({path.penalty_at(point.value), point.score, point.nonzero_weights, point.status});
    }
  }
  result.refit.status = Status::interrupted;
  if (context.cancelled() || found.paths.empty()) return result;
  FitOptions chosen = options;
  chosen.penalty = found.penalty();
  result.refit = fit(context, data, chosen, {.metric = found.metric});
  return result;
}

}  // namespace sparsefit
