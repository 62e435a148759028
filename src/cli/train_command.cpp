#include "cli/commands.hpp"
#include "cli/model_destination.hpp"
#include "cli/output.hpp"
#include "core/interrupt.hpp"

namespace sparsefit {

int train_command(const Invocation& invocation, Console& console) {
  const Settings& settings = invocation.settings;
  check_solver(settings, console);
  ModelDestination destination(settings);
  const TrainingData data = read_training_data(settings, console);
  defer_interrupts();
  Training training = train_model(data, settings, console);
  const int code = destination.deliver(training, console);
  if (settings.json) {
    print_json(training_report(data, settings, training));
  } else if (!destination.is_standard_output()) {
    print(training_summary(training));
  }
  return code;
}

}  // namespace sparsefit
