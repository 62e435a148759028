#include "cli/commands/commands.hpp"
#include "cli/interrupt.hpp"
#include "cli/output/model_destination.hpp"
#include "cli/output/run_views.hpp"
#include "experiment/training/checkpointing.hpp"
#include "experiment/training/training_report.hpp"

namespace sparsefit {

int train_command(const Invocation& invocation, const Context& context, Console& console) {
  const Settings& settings = invocation.settings;
  check_solver(context, settings);
  if (context.cluster.leads()) check_checkpoint_path(settings);
  ModelDestination destination(settings, context.cluster.leads());
  const TrainingData data = read_training_data(context, settings);
  defer_interrupts();
  Training training = train_model(context, data, settings);
  if (!context.cluster.leads()) return kDone;  // the first rank reports, and its exit code is the job's
  const int code = destination.deliver(training, console);
  if (settings.json) {
    print_json(training_report(data, settings, training));
  } else if (!destination.is_standard_output()) {
    print(training_summary(training));
  }
  return code;
}

}  // namespace sparsefit
