#include "cli/reports/search_views.hpp"

#include <fmt/format.h>

namespace sparsefit {

Json point_to_json(const PathPoint& point) {
  return {{"mean", point.score.value},
          {"standard_error", point.score.standard_error},
          {"scores", point.scores},
          {"nonzero_weights", point.nonzero_weights},
          {"status", name_of(point.status)}};
}

Json cross_validation_report(const CrossValidation& search, std::string_view rule) {
  if (search.is_learnt) {
    Json fields{{"metric", search.metric}, {"folds", search.folds.count}, {"score", search.point().score.value}};
    fields.update(point_to_json(search.point()));
    return fields;
  }
  const std::string key(name_of(search.path().key));
  Json entries = Json::array();
  for (const ScoredPath& path : search.paths) {
    for (const PathPoint& point : path.points) {
      Json& entry = entries.emplace_back(Json{{key, point.value}});
      if (search.has_ratios) entry["l1_ratio"] = path.base.l1_ratio;
      entry.update(point_to_json(point));
    }
  }
  const PenaltyOptions chosen = search.penalty();
  const Json best = chosen.is_direct() ? Json{{"l1", chosen.l1.value_or(0)}, {"l2", chosen.l2.value_or(0)}}
                                       : Json{{"C", chosen.c}, {"l1_ratio", chosen.l1_ratio}};
  return {{"search", key}, {"metric", search.metric}, {"folds", search.folds.count}, {"rule", rule},
          {"best", best},  {"path", entries}};
}

Table search_table(const CrossValidation& search) {
  if (search.is_learnt) {
    Table folds{{"fold", search.metric}};
    for (const double score : search.point().scores)
      folds.push_back({std::to_string(folds.size() - 1), format_value(std::isnan(score) ? Json() : Json(score))});
    return folds;
  }
  Table table{{std::string(name_of(search.path().key)), search.metric, "standard error", "mean non-zero weights",
               "status", ""}};
  if (search.has_ratios) table[0].insert(table[0].begin(), "l1_ratio");
  for (const ScoredPath& path : search.paths) {
    for (const PathPoint& point : path.points) {
      table.push_back({format_value(point.value), format_value(point.score.value),
                       search.folds.count > 1 ? fmt::format("{:.2g}", point.score.standard_error) : "-",
                       fmt::format("{:.0f}", point.nonzero_weights), std::string(name_of(point.status)),
                       &point == &search.point() ? "chosen" : ""});
      if (search.has_ratios) table.back().insert(table.back().begin(), format_value(path.base.l1_ratio));
    }
  }
  return table;
}

std::string search_summary(const CrossValidation& search) {
  if (search.is_learnt) {
    const auto [score, error] = search.point().score;
    return fmt::format(
        "The held-out {} is {:.6g}{}.", search.metric, score,
        search.folds.count > 1
            ? fmt::format(" ± {:.2g} over {} folds, each of which learnt from its own rows", error, search.folds.count)
            : "");
  }
  return fmt::format(
      "{} = {:g}{} was chosen, with {} {:.6g} {}.", name_of(search.path().key), search.point().value,
      search.has_ratios ? fmt::format(" at l1_ratio {:g}", search.path().base.l1_ratio) : "", search.metric,
      search.point().score.value,
      search.folds.count > 1 ? fmt::format("over {} folds", search.folds.count) : "on the held-out rows");
}

std::vector<Chart> search_charts(const CrossValidation& search, const std::vector<WeightCourse>& courses) {
  const Axis penalty{std::string(name_of(search.path().key)), true};
  const std::vector<PathPoint>& points = search.path().points;
  const std::size_t best = best_point(points, search.metric);
  std::vector<Mark> marks{{points[best].value, "best"}};
  if (search.folds.count > 1)
    marks.push_back({points[cautious_point(points, search.metric)].value, "one standard error"});
  for (Mark& mark : marks) mark.name += fmt::format(": {:.3g}", mark.x);
  Chart curve{"Validation curve", penalty, {search.metric}, {}, marks};
  for (const ScoredPath& path : search.paths) {
    const std::string name = search.has_ratios ? fmt::format("l1_ratio {:g}", path.base.l1_ratio) : "all held-out rows";
    Series& series =
        curve.series.emplace_back(Series{name + (search.folds.count > 1 ? " ± one standard error" : ""), {}});
    for (const PathPoint& point : path.points)
      series.points.push_back({point.value, point.score.value, point.score.standard_error});
  }
  if (search.folds.count > 1) {
    const auto [score, error] = points[best].score;
    const double limit = score + (higher_is_better(search.metric) ? -error : error);
    curve.guide = {{points.front().value, limit}, {points.back().value, limit}};
  }
  Chart weights{"Coefficient path", penalty, {"weight, fitted on all rows"}, {}, marks};
  for (const WeightCourse& course : courses) {
    Series& series = weights.series.emplace_back(Series{course.name, {}});
    for (std::size_t at = 0; at < course.weights.size(); ++at)
      series.points.push_back({search.path().points[at].value, course.weights[at]});
  }
  return {curve, weights};
}

}  // namespace sparsefit
