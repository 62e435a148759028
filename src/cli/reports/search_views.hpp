#pragma once

#include "analysis/search/cross_validation.hpp"
#include "analysis/search/path_weights.hpp"
#include "cli/output/output.hpp"
#include "cli/reports/chart.hpp"

namespace sparsefit {

/// The fields `mean`, `standard_error`, `scores`, `nonzero_weights` and `status`.
Json point_to_json(const PathPoint& point);
/// The fields of `cv --json`, apart from the refit.
Json cross_validation_report(const CrossValidation& search, std::string_view rule);

/// A row per penalty.
Table search_table(const CrossValidation& search);
/// A sentence that names the chosen one.
std::string search_summary(const CrossValidation& search);
/// The validation curves, and the courses along the chosen path.
std::vector<Chart> search_charts(const CrossValidation& search, const std::vector<WeightCourse>& courses);

}  // namespace sparsefit
