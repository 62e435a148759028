#pragma once

#include "experiment/search/path_choice.hpp"
#include "experiment/training/training.hpp"

namespace sparsefit {

struct CrossValidation {
  PenaltyPath path;
  std::string metric;
  Buffer<std::uint16_t> fold_of;  ///< per row
  std::vector<PathPoint> points;  ///< fewer than the path has values if a signal came
  std::size_t chosen = 0;
};

/// Fits the path in every fold, warm, with the folds in parallel. A fold is the whole matrix with some rows' weights at
/// zero.
CrossValidation cross_validate(const Context& context, const TrainingData& data, const Settings& settings);

struct WeightCourse {
  std::string name;
  std::vector<double> weights;  ///< along the path
};

/// Fits the path on all rows, and follows the weights that move the chosen model's margins most.
std::vector<WeightCourse> trace_weights(const Context& context, const TrainingData& data, const Settings& settings,
                                        const CrossValidation& search, const Model& chosen);

/// The fields of `cv --json`, apart from the refit.
Json cross_validation_report(const CrossValidation& search, const Settings& settings);

}  // namespace sparsefit
