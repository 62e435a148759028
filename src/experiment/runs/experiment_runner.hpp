#pragma once

#include "experiment/runs/experiment_plan.hpp"
#include "runtime/observer.hpp"

namespace sparsefit {

/// Writes each run's model and report into the folder, skipping those that are there with the same options and
/// data. Returns the reports, in the plan's order and with a `name`; a run that failed or is impossible has only that,
/// `status` and `error`.
Json run_experiment(const std::vector<PlannedRun>& runs, const std::string& folder, Observer& observer);

}  // namespace sparsefit
