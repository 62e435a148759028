#include "base/error.hpp"
#include "cli/runs/experiment.hpp"
#include "config/checks/setting_checks.hpp"
#include "config/layers.hpp"
#include "fuzz/harness.hpp"

namespace sparsefit::fuzz {

void try_input(std::string_view bytes) {
  const MemoryFile file(bytes);
  const Json config = read_json_object(file.path());
  if (config.contains("grid") || config.contains("runs")) {
    require(plan_experiment(file.path()).runs.size() <= kMostRuns, "the grid is within the limit");
    return;
  }
  Settings settings;
  apply_config(config, file.path(), "config", settings);
  check_settings(settings);

  const Json reported = settings_to_json(settings, Kept::in_report);
  Settings repeated;
  try {
    apply_config(reported, file.path(), "report", repeated);
  } catch (const UsageError& refusal) {
    require(false, std::string("a report's config loads: ") + refusal.what());
  }
  require(settings_to_json(repeated, Kept::in_report) == reported, "a report's config repeats the run");
}

}  // namespace sparsefit::fuzz
