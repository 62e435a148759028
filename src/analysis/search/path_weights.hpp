#pragma once

#include "analysis/search/cross_validation.hpp"
#include "io/model/feature_names.hpp"
#include "io/stream/output_file.hpp"

namespace sparsefit {

// The weights along a path, fitted on all training rows.

struct WeightCourse {
  std::string name;
  std::vector<double> weights;  ///< per point
};

/// Follows the weights that move the chosen model's margins most.
std::vector<WeightCourse> trace_weights(const Context& context, const Dataset& data, const FitOptions& options,
                                        const ScoredPath& path, const Model& chosen, const FeatureNames& names);

/// Writes CSV with a row per penalty and non-zero weight, at the options' tolerance. False if a signal cut that short.
bool write_path_weights(const Context& context, const Dataset& data, const FitOptions& options,
                        const CrossValidation& search, const Model& chosen, const FeatureNames& names, bool verbatim,
                        OutputFile& file);

}  // namespace sparsefit
