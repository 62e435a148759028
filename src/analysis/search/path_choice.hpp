#pragma once

#include <optional>

#include "analysis/scoring/metrics.hpp"
#include "analysis/search/penalty_path.hpp"

namespace sparsefit {

/// The held-out results of one penalty.
struct PathPoint {
  double value = 0;
  std::vector<double> scores;  ///< each fold's own; NaN where a fold alone has none
  Estimate score;              ///< over all folds
  Estimate loss;
  double nonzero_weights = 0;         ///< the mean over the folds
  Status status = Status::converged;  ///< of a fold that stopped short, if any did
};

/// Whether a weaker penalty than the last may well score better.
bool is_worth_extending(const PenaltyPath& path, std::span<const PathPoint> points, std::string_view metric);

/// The place of the best score. The held-out loss decides between equal scores.
std::size_t best_point(std::span<const PathPoint> points, std::string_view metric);

/// The strongest penalty within one standard error of the best.
std::size_t cautious_point(std::span<const PathPoint> points, std::string_view metric);

}  // namespace sparsefit
