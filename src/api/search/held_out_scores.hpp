#pragma once

#include "analysis/search/cross_validation.hpp"
#include "api/reading/training_data.hpp"

// The functions of the same names in analysis/search, on data that was read.
namespace sparsefit {

CrossValidation cross_validate(const Context& context, const TrainingData& data, const FitOptions& options,
                               const SearchOptions& search);
std::optional<PathPoint> score_in_folds(const Context& context, const TrainingData& data, const FitOptions& options,
                                        const SearchOptions& search);

}  // namespace sparsefit
