#include <fmt/format.h>

#include <filesystem>

#include "api/training/checkpointing.hpp"
#include "base/error.hpp"
#include "base/text.hpp"
#include "cli/commands/commands.hpp"
#include "cli/interrupt.hpp"
#include "cli/output/model_destination.hpp"
#include "cli/output/report_file.hpp"
#include "cli/reports/model_page.hpp"
#include "cli/reports/run_views.hpp"
#include "cli/reports/training_report.hpp"
#include "config/checks/file_checks.hpp"
#include "config/checks/setting_checks.hpp"
#include "config/steps.hpp"

namespace sparsefit {
namespace {

/// A launcher kills its ranks a second after SIGTERM, too soon to write a large model. So they keep a checkpoint beside
/// it. Empty if none is needed, or if another file has that name.
std::string unasked_checkpoint(const Settings& settings, Cluster& cluster) {
  if (cluster.size() == 1 || !settings.checkpoint.empty() || settings.output.empty() || settings.output == "-" ||
      fit_options(settings).seeks_theta())
    return {};
  const std::string path = settings.output + ".checkpoint";
  const bool is_free =
      cluster.leads() && !names_a_stream(settings.output) && !failure_of([&] { check_checkpoint_path(path); });
  return cluster.any(is_free) ? path : "";
}

}  // namespace

int train_command(const Invocation& invocation, const Context& context, Console& console) {
  Settings settings = invocation.settings;
  check_solver(context, settings);
  if (context.cluster.leads()) check_checkpoint_path(settings.checkpoint);
  ModelDestination destination(settings, context.cluster.leads());
  ReportFile page(context.cluster.leads() ? settings.report : "");
  const TrainingData data = read_training_data(context, settings);
  defer_interrupts();
  const std::string unasked = unasked_checkpoint(settings, context.cluster);
  if (!unasked.empty()) {
    settings.checkpoint = unasked;
    console.note(fmt::format("if the job is killed, repeat it with --checkpoint {} --resume", printable(unasked)));
  }
  const Training training = train_model(context, data, settings);
  if (!context.cluster.leads()) return kDone;  // the first rank reports, and its exit code is the job's
  int code = destination.deliver(training, console);
  if (std::error_code error; code == kDone && !unasked.empty()) std::filesystem::remove(unasked, error);
  if (page.is_wanted() && !page.deliver(model_page(data, training), console)) code = kBadInput;
  if (settings.json) {
    print_json(training_report(data, settings, training, destination.write_seconds()));
  } else if (!fills_standard_output(invocation.command, settings)) {
    print(training_summary(data, training));
  }
  return code;
}

}  // namespace sparsefit
