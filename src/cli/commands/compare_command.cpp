#include <fmt/format.h>

#include "base/text.hpp"
#include "cli/commands/commands.hpp"
#include "cli/interrupt.hpp"
#include "cli/output/report_file.hpp"
#include "cli/reports/html_report.hpp"
#include "cli/reports/run_views.hpp"
#include "cli/runs/comparison.hpp"
#include "config/checks/file_checks.hpp"
#include "config/checks/setting_checks.hpp"

namespace sparsefit {

int compare_command(const Invocation& invocation, const Context& context, Console& console) {
  Settings settings = invocation.settings;
  if (!settings.takes_loss_of_prior()) solvers_to_compare(settings);  // a check that need not wait for the data
  ReportFile report(settings.report);
  const TrainingData data = read_training_data(context, settings);
  const std::vector<std::string> solvers = solvers_to_compare(settings);
  Settings checked = settings;
  if (settings.has_validation()) checked.given.erase("metric");  // the table uses it
  warn_of_ignored_options(checked, solvers, console);
  defer_interrupts();
  const Json runs = compare_solvers(context, data, settings, solvers);
  const Table table = runs_table(runs, data.validation ? std::set{settings.chosen_metric()} : std::set<std::string>());
  const std::string summary =
      fmt::format("{} and {}, with the {} loss; the same objective for every solver, fastest first.",
                  counted(data.fitted_rows(), "row"), counted(data.train.matrix.columns, "feature"), settings.loss);
  const bool is_delivered =
      report.deliver(html_report("Solvers on " + data.train.name, summary, convergence_charts(runs), {table}), console);
  console.clear_progress();
  if (!fills_standard_output(invocation.command, settings))
    settings.json ? print_json({{"runs", runs}}) : print(format_table(table));
  return is_delivered && count_with_status(runs, "failed") == 0 ? kDone : kBadInput;
}

}  // namespace sparsefit
