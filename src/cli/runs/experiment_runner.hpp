#pragma once

#include "cli/runs/experiment_plan.hpp"
#include "runtime/context.hpp"

namespace sparsefit {

/// Writes each run's model and report into the folder, skipping those that are there with the same options and
/// data. Returns the reports, in the plan's order and with a `name`; a run that failed or is impossible has only that,
/// `status` and `error`.
Json run_experiment(const Context& context, const std::vector<PlannedRun>& runs, const std::string& folder);

}  // namespace sparsefit
