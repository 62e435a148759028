#include "cli/reports/search_report.hpp"

namespace sparsefit {

Json point_to_json(const PathPoint& point) {
  return {{"mean", point.score.value},
          {"standard_error", point.score.standard_error},
          {"scores", point.scores},
          {"nonzero_weights", point.nonzero_weights},
          {"status", name_of(point.status)}};
}

Json cross_validation_report(const CrossValidation& search, std::string_view rule) {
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

}  // namespace sparsefit
