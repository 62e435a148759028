#pragma once

#include "config/json.hpp"
#include "config/settings.hpp"
#include "runtime/context.hpp"

namespace sparsefit {

constexpr std::size_t kMostRuns = 10'000;

struct PlannedRun {
  std::string name;
  std::string file_stem;  ///< the name made safe for a file, unique in the experiment
  Json varied;            ///< the options that the grid and the run itself set
  Settings settings;
  std::string obstacle;  ///< why its options cannot go together; empty if they can

  [[nodiscard]] std::string model_file() const { return file_stem + ".model.json"; }
  [[nodiscard]] std::string report_file() const { return file_stem + ".report.json"; }
};

struct ExperimentPlan {
  std::string folder;  ///< from the experiment's "output", if it has one
  std::vector<PlannedRun> runs;
};

/// Every named run at every point of the grid, each fully checked. Throws UsageError for a bad value, or if no run is
/// possible. Reads no data.
ExperimentPlan plan_experiment(const std::string& path);

/// Writes each run's model and report into the folder, skipping those that are there with the same options and
/// data. Returns the reports, in the plan's order and with a `name`; a run that failed or is impossible has only that,
/// `status` and `error`.
Json run_experiment(const Context& context, const std::vector<PlannedRun>& runs, const std::string& folder);

}  // namespace sparsefit
