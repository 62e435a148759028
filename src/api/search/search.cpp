#include "api/search/search.hpp"

#include "api/search/held_out_scores.hpp"

namespace sparsefit {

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
