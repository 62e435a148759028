#pragma once

#include <set>

#include "api/training/training.hpp"
#include "cli/output/output.hpp"
#include "cli/reports/chart.hpp"

namespace sparsefit {

/// The lines that people read after a fit.
std::string training_summary(const TrainingData& data, const Training& training);

// Views of a list of training reports. A report is named by its `name`, or else by its solver.

std::size_t count_with_status(const Json& reports, const char* status);

/// A row per report, with these validation metrics, and with the reason for any run that has no result.
Table runs_table(const Json& reports, const std::set<std::string>& metrics);

/// The gap against time; and the objective, for solvers that have a gap only at the end.
std::vector<Chart> convergence_charts(const Json& reports);

}  // namespace sparsefit
