#pragma once

#include "experiment/search/cross_validation.hpp"
#include "io/model/feature_names.hpp"
#include "io/stream/output_file.hpp"

namespace sparsefit {

// The weights along a path, fitted on all training rows.

struct WeightCourse {
  std::string name;
  std::vector<double> weights;  ///< per point
};

/// Follows the weights that move the chosen model's margins most.
std::vector<WeightCourse> trace_weights(const Context& context, const TrainingData& data, const ScoredPath& path,
                                        const Model& chosen, const FeatureNames& names);

/// Writes CSV with a row per penalty and non-zero weight, at the refit's tolerance. False if a signal cut that short.
bool write_path_weights(const Context& context, const TrainingData& data, const CrossValidation& search,
                        const Model& chosen, const FeatureNames& names, OutputFile& file);

}  // namespace sparsefit
