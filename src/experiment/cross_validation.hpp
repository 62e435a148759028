#pragma once

#include "experiment/penalty_path.hpp"
#include "experiment/training.hpp"

namespace sparsefit {

struct PathPoint {
  double value = 0;
  std::vector<double> scores;  ///< per fold
  double mean = 0;
  double standard_error = 0;
  double nonzero_weights = 0;         ///< the mean over the folds
  std::vector<double> watched;        ///< likewise
  Status status = Status::converged;  ///< of a fold that stopped short, if any did
};

struct CrossValidation {
  PenaltyPath path;
  std::string metric;
  Buffer<std::uint16_t> fold_of;  ///< per row
  std::vector<PathPoint> points;  ///< fewer than the path has values if a signal came
  std::vector<std::string> watched_names;
  std::size_t chosen = 0;
};

/// Fits the path in every fold, warm, with the folds in parallel. A fold is the whole matrix with some rows' weights at
/// zero.
CrossValidation cross_validate(const Dataset& data, const Settings& settings, Observer& observer);

/// The fields of `cv --json`, apart from the refit.
Json cross_validation_report(const CrossValidation& search, const Settings& settings);

}  // namespace sparsefit
