#include "cli/commands/commands.hpp"
#include "cli/output/model_destination.hpp"
#include "cli/output/run_views.hpp"
#include "experiment/training/checkpointing.hpp"
#include "experiment/training/training_report.hpp"
#include "runtime/cluster.hpp"
#include "runtime/interrupt.hpp"

namespace sparsefit {

int train_command(const Invocation& invocation, Console& console) {
  const Settings& settings = invocation.settings;
  check_solver(settings, console);
  if (cluster().leads()) check_checkpoint_path(settings);
  ModelDestination destination(settings);
  const TrainingData data = read_training_data(settings, console);
  defer_interrupts();
  Training training = train_model(data, settings, console);
  if (!cluster().leads()) return kDone;  // the first rank reports, and its exit code is the job's
  const int code = destination.deliver(training, console);
  if (settings.json) {
    print_json(training_report(data, settings, training));
  } else if (!destination.is_standard_output()) {
    print(training_summary(training));
  }
  return code;
}

}  // namespace sparsefit
