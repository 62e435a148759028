#include "analysis/search/cross_validation.hpp"

#include <fmt/format.h>

#include <set>

#include "analysis/search/fold_scores.hpp"

namespace sparsefit {
namespace {

/// Enough to cross sixty orders of magnitude at the default spacing.
constexpr std::size_t kMostAddedPoints = 200;

void warn_of_edge(const ScoredPath& path, std::string_view metric, Observer& observer) {
  const std::size_t best = best_point(path.points, metric);
  const PathPoint& point = path.points[best];
  const bool is_empty = point.nonzero_weights == 0 || path.strength(point.value) >= path.strength(path.emptying_value);
  const bool has_levelled = path.step != 0 && !is_worth_extending(path, path.points, metric);
  if (is_empty && (path.step != 0 || path.points.back().nonzero_weights > 0)) {
    observer.warn("no penalty scores better than a model with no weights, so the features may not predict the labels.");
  } else if ((best == 0 && !is_empty) || (best + 1 == path.points.size() && !has_levelled) || is_empty) {
    observer.warn(fmt::format(
        "the best {}, {:g}, is at the edge of the path; a {} penalty may be better. Extend the path with ‹values›.",
        name_of(path.key), point.value, best == 0 && !is_empty ? "stronger" : "weaker"));
  }
}

/// False if a signal cut it short.
bool score_path(FoldScorer& scorer, std::string_view metric, ScoredPath& path) {
  for (std::size_t added = 0;; ++added) {
    for (PathPoint& point : scorer.follow(path.penalties(path.points.size()))) {
      point.value = path.values[path.points.size()];
      path.points.push_back(std::move(point));
    }
    if (path.points.size() < path.values.size()) return false;
    if (added == kMostAddedPoints || !is_worth_extending(path, path.points, metric) || !path.extend()) return true;
  }
}

Folds folds_for(const Context& context, const Dataset& data, const FitOptions& options, const SplitOptions& split,
                const Validation& validation) {
  if (!split.scores_validation()) return make_folds(data, split, options.loss, context.observer);
  if (validation.data == nullptr) throw UsageError("‹folds› 1 needs ‹validation› or ‹holdout›. Pass one of them.");
  Folds folds{Buffer<std::int16_t>(data.matrix.rows, -1), 1};
  for (std::size_t row = 0; row < validation.held_out.size(); ++row)
    folds.of_row[row] = validation.held_out[row] == 0 ? -1 : 0;
  return folds;
}

}  // namespace

CrossValidation cross_validate(const Context& context, const Dataset& data, const FitOptions& options,
                               const SearchOptions& search, const Validation& validation) {
  auto whole = make_trainer(context.silenced(), data, options);
  CrossValidation result{.metric = search.metric,
                         .folds = folds_for(context, data, options, search, validation),
                         .has_ratios = !search.l1_ratios.empty(),
                         .is_learnt = options.learns_penalties,
                         .paths = {}};
  if (result.metric == "auc" && whole->shape().outputs() > 1)
    throw InputError(data.name + ": auc needs exactly two classes. Choose another ‹metric›.");
  std::optional<ValidationSet> judge;
  if (search.scores_validation()) judge.emplace(*validation.data, whole->shape(), validation.held_out);
  std::vector<ScoredPath> paths;
  PenaltyOptions penalty = options.penalty;
  for (const double ratio :
       result.has_ratios ? std::set(search.l1_ratios.begin(), search.l1_ratios.end()) : std::set{penalty.l1_ratio}) {
    penalty.l1_ratio = ratio;
    // Learnt penalties leave nothing to search, so their path has one point.
    paths.push_back(
        {options.learns_penalties ? PenaltyPath{penalty, PenaltyKey::c, {1}} : make_path(*whole, penalty, search), {}});
  }
  whole.reset();
  std::vector<PathPoint> winners;
  bool is_whole = true;
  for (ScoredPath& path : paths) {
    FoldScorer scorer({context, data, options, result.folds.list(data), !search.binds_folds, path.step != 0},
                      result.metric, judge);
    is_whole = score_path(scorer, result.metric, path);
    if (path.points.empty()) break;
    winners.push_back(path.points[best_point(path.points, result.metric)]);
    result.paths.push_back(std::move(path));
  }
  if (result.paths.empty()) return result;
  result.chosen_path = best_point(winners, result.metric);
  const ScoredPath& path = result.path();
  result.chosen_point = (search.takes_one_standard_error ? cautious_point : best_point)(path.points, result.metric);
  if (is_whole && path.points.size() > 1) warn_of_edge(path, result.metric, context.observer);
  return result;
}

std::optional<PathPoint> score_in_folds(const Context& context, const Dataset& data, const FitOptions& options,
                                        const SearchOptions& search, const Validation& validation) {
  const Folds folds = folds_for(context, data, options, search, validation);
  std::optional<ValidationSet> judge;
  if (search.scores_validation())
    judge.emplace(*validation.data, make_trainer(context.silenced(), data, options)->shape(), validation.held_out);
  const auto points =
      FoldScorer({context, data, options, folds.list(data)}, search.metric, judge).follow({&options.penalty, 1});
  return points.empty() ? std::nullopt : std::optional(points[0]);
}

Buffer<double> out_of_fold_margins(const Context& context, const Dataset& data, const FitOptions& options,
                                   const Folds& folds, std::size_t outputs) {
  Buffer<double> all(data.matrix.rows * outputs, NAN);
  const auto write = [&](const FoldFit& fit, const HeldOutRows& rows) {
    const Buffer<double> margins = rows.margins(fit);
    for (std::size_t at = 0; at < rows.rows().size(); ++at)
      std::copy_n(&margins[at * outputs], outputs, &all[rows.rows()[at] * outputs]);
  };
  FoldScorer({context, data, options, folds.list(data)}, "loss").follow({&options.penalty, 1}, write);
  return all;
}

}  // namespace sparsefit
