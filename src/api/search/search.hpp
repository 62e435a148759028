#pragma once

#include "api/training/training.hpp"

namespace sparsefit {

struct CrossValidation;
struct PathPoint;

/// The held-out results of one penalty.
struct Trial {
  PenaltyOptions penalty;
  Estimate score;
  double nonzero_weights = 0;         ///< the mean over the folds
  Status status = Status::converged;  ///< of a fold that stopped short, if any did
};

struct Search {
  std::string metric;
  std::vector<Trial> trials;  ///< per L1 ratio, from the strongest penalty to the weakest
  std::size_t chosen = 0;     ///< a place in `trials`
  /// On all training rows. If the search was cancelled, its status says so, and it has no model.
  Training refit;
};

/// Chooses the penalty by cross-validation, and fits with it.
Search search(const Context& context, const TrainingData& data, const FitOptions& options = {},
              const SearchOptions& how = {});

// The functions of the same names in analysis/search, on data that was read.
CrossValidation cross_validate(const Context& context, const TrainingData& data, const FitOptions& options,
                               const SearchOptions& search);
std::optional<PathPoint> score_in_folds(const Context& context, const TrainingData& data, const FitOptions& options,
                                        const SearchOptions& search);

}  // namespace sparsefit
