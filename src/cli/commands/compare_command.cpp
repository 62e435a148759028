#include <fmt/format.h>

#include "base/text.hpp"
#include "cli/commands/commands.hpp"
#include "cli/interrupt.hpp"
#include "cli/output/html_report.hpp"
#include "cli/output/report_file.hpp"
#include "cli/output/run_views.hpp"
#include "experiment/runs/comparison.hpp"

namespace sparsefit {

int compare_command(const Invocation& invocation, const Context& context, Console& console) {
  const Settings& settings = invocation.settings;
  const std::vector<std::string> solvers = solvers_to_compare(settings);
  Settings checked = settings;
  if (settings.has_validation()) checked.given.erase("metric");  // the table uses it
  warn_of_ignored_options(checked, solvers, console);
  ReportFile report(settings.report, settings);
  const TrainingData data = read_training_data(context, settings);
  defer_interrupts();
  const Json runs = compare_solvers(context, data, settings, solvers);
  const Table table = runs_table(runs, data.validation ? std::set{settings.chosen_metric()} : std::set<std::string>());
  const std::string summary =
      fmt::format("{} and {}; the same objective for every solver, fastest first.", counted(data.fitted_rows(), "row"),
                  counted(data.train.matrix.columns, "feature"));
  const bool is_delivered =
      report.deliver(html_report("Solvers on " + data.train.name, summary, convergence_charts(runs), {table}), console);
  console.clear_progress();
  settings.json ? print_json({{"runs", runs}}) : print(format_table(table));
  return is_delivered && count_with_status(runs, "failed") == 0 ? kDone : kBadInput;
}

}  // namespace sparsefit
