#pragma once

#include "cli/chart.hpp"
#include "cli/output.hpp"

namespace sparsefit {

// Views of a list of training reports. A report is named by its `name`, or else by its solver.

/// A row per report, with the validation metric called `metric` ("auto" for the first).
Table runs_table(const Json& reports, const std::string& metric);

/// The gap against time; and the objective, for solvers that have a gap only at the end.
std::vector<Chart> convergence_charts(const Json& reports);

}  // namespace sparsefit
