#pragma once

#include "experiment/search/folds.hpp"
#include "experiment/search/path_choice.hpp"
#include "experiment/training/training.hpp"

namespace sparsefit {

struct ScoredPath : PenaltyPath {
  Settings settings;              ///< with this path's L1 ratio
  std::vector<PathPoint> points;  ///< fewer than there are values if a signal came

  [[nodiscard]] Settings settings_at(const PathPoint& point) const { return with_penalty(settings, key, point.value); }
};

struct CrossValidation {
  std::string metric;
  Folds folds;
  std::vector<ScoredPath> paths;  ///< one per L1 ratio; none is without points
  std::size_t chosen_path = 0;
  std::size_t chosen_point = 0;

  [[nodiscard]] const ScoredPath& path() const { return paths[chosen_path]; }
  [[nodiscard]] const PathPoint& point() const { return path().points[chosen_point]; }
};

/// The settings once for each L1 ratio that is to be searched.
std::vector<Settings> settings_per_ratio(const Settings& settings);

/// Scores a path of penalties per L1 ratio, all on the same folds, and chooses one penalty.
CrossValidation cross_validate(const Context& context, const TrainingData& data, const Settings& settings);

/// The fields `mean`, `standard_error`, `scores`, `nonzero_weights` and `status`.
Json point_to_json(const PathPoint& point);
/// The fields of `cv --json`, apart from the refit.
Json cross_validation_report(const CrossValidation& search, const Settings& settings);

}  // namespace sparsefit
