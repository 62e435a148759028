#pragma once

#include "analysis/search/cross_validation.hpp"
#include "config/json.hpp"

namespace sparsefit {

/// The fields `mean`, `standard_error`, `scores`, `nonzero_weights` and `status`.
Json point_to_json(const PathPoint& point);
/// The fields of `cv --json`, apart from the refit.
Json cross_validation_report(const CrossValidation& search, std::string_view rule);

}  // namespace sparsefit
