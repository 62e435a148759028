#include "experiment/search/cross_validation.hpp"

#include <fmt/format.h>

#include "base/error.hpp"
#include "experiment/search/fold_scores.hpp"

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
        "the best {}, {:g}, is at the edge of the path; a {} penalty may be better. Extend the path with --values.",
        path.key, point.value, best == 0 && !is_empty ? "stronger" : "weaker"));
  }
}

/// False if a signal cut it short.
bool score_path(const Context& context, const TrainingData& data, const Folds& folds, ScoredPath& path) {
  FoldScorer scorer(context, data, path.settings, folds);
  bool is_whole = scorer.catch_up(path, path.points);
  for (std::size_t added = 0; is_whole && added < kMostAddedPoints; ++added) {
    if (!is_worth_extending(path, path.points, path.settings.chosen_metric()) || !path.extend()) break;
    is_whole = scorer.catch_up(path, path.points);
  }
  return is_whole;
}

}  // namespace

std::vector<Settings> settings_per_ratio(const Settings& settings) {
  if (settings.l1_ratios.empty()) return {settings};
  std::vector<Settings> all;
  for (const double ratio : std::set(settings.l1_ratios.begin(), settings.l1_ratios.end()))
    all.emplace_back(settings).l1_ratio = ratio;
  return all;
}

CrossValidation cross_validate(const Context& context, const TrainingData& data, const Settings& settings) {
  const Context silent = context.silenced();
  CrossValidation result;
  result.metric = settings.chosen_metric();
  std::vector<PathPoint> winners;
  bool is_whole = true;
  for (const Settings& own : settings_per_ratio(settings)) {
    auto whole = make_trainer(silent, data.train, data.options(own));
    if (result.paths.empty()) result.folds = folds_for(data, settings, context.observer);
    if (settings.metric == "auc" && whole->shape().outputs() > 1)
      throw InputError(data.train.name + ": auc needs exactly two classes. Choose another --metric.");
    ScoredPath path{make_path(*whole, own), own, {}};
    whole.reset();
    is_whole = score_path(context, data, result.folds, path);
    if (path.points.empty()) break;
    winners.push_back(path.points[best_point(path.points, result.metric)]);
    result.paths.push_back(std::move(path));
  }
  if (result.paths.empty()) return result;
  result.chosen_path = best_point(winners, result.metric);
  const ScoredPath& path = result.path();
  result.chosen_point = (settings.rule == "1se" ? cautious_point : best_point)(path.points, result.metric);
  if (is_whole && path.points.size() > 1) warn_of_edge(path, result.metric, context.observer);
  return result;
}

Json point_to_json(const PathPoint& point) {
  return {{"mean", point.score.value},
          {"standard_error", point.score.standard_error},
          {"scores", point.scores},
          {"nonzero_weights", point.nonzero_weights},
          {"status", name_of(point.status)}};
}

Json cross_validation_report(const CrossValidation& search, const Settings& settings) {
  const std::string& key = search.path().key;
  Json entries = Json::array();
  for (const ScoredPath& path : search.paths) {
    for (const PathPoint& point : path.points) {
      Json& entry = entries.emplace_back(Json{{key, point.value}});
      if (!settings.l1_ratios.empty()) entry["l1_ratio"] = path.settings.l1_ratio;
      entry.update(point_to_json(point));
    }
  }
  const Settings chosen = search.path().settings_at(search.point());
  const Json best = key == "C" ? Json{{"C", chosen.c}, {"l1_ratio", chosen.l1_ratio}}
                               : Json{{"l1", chosen.l1.value_or(0)}, {"l2", chosen.l2.value_or(0)}};
  return {{"search", key}, {"metric", search.metric}, {"folds", search.folds.count}, {"rule", settings.rule},
          {"best", best},  {"path", entries}};
}

}  // namespace sparsefit
