#pragma once

#include <set>

#include "cli/output/output.hpp"
#include "cli/reports/chart.hpp"
#include "cli/runs/experiment.hpp"

namespace sparsefit {

// Views of an experiment's reports, which are in the order of its runs. A run's held-out score is its cross-validated
// one, or else that on its validation data.

/// A row per run, with every option that varies and every result, at full precision.
std::string summary_csv(const std::vector<PlannedRun>& runs, const Json& reports, bool verbatim);
/// That of runs_table; cross-validated runs come by rank, with their scores.
Table experiment_table(const Json& reports, const std::set<std::string>& validation_metrics);
/// A sentence that names the run with the best held-out score; empty if none has the metric.
std::string best_run(const Json& reports, const std::string& metric);
/// The held-out score against the first number that varies, with a line for each setting of the other options.
Chart metric_chart(const std::vector<PlannedRun>& runs, const Json& reports, const std::string& metric);

}  // namespace sparsefit
