#include <fmt/format.h>

#include <filesystem>

#include "base/error.hpp"
#include "base/text.hpp"
#include "cli/commands/commands.hpp"
#include "cli/interrupt.hpp"
#include "cli/output/report_file.hpp"
#include "cli/reports/experiment_views.hpp"
#include "cli/reports/html_report.hpp"
#include "cli/reports/run_views.hpp"
#include "cli/runs/experiment.hpp"
#include "config/checks/file_checks.hpp"
#include "config/layers.hpp"

namespace sparsefit {
namespace {

/// An option that no run's solver uses is probably a mistake; one that only some use is how grids work.
void warn_of_unused_options(const std::vector<PlannedRun>& runs, Observer& observer) {
  for (const OptionSpec& option : option_table()) {
    if (option.key == "metric") continue;  // the table uses it
    const auto is_given = [&](const PlannedRun& run) { return run.settings.given.contains(option.key); };
    const auto is_used = [&](const PlannedRun& run) { return is_given(run) && option.is_used_by(run.settings.solver); };
    if (std::ranges::none_of(runs, is_given)) continue;
    if (!option.is_for_experiments()) {
      observer.warn(fmt::format("\"{}\" is ignored in an experiment", option.key));
    } else if (option.key == "split" && !runs[0].settings.asks_for_folds() &&
               std::ranges::none_of(runs, [](const PlannedRun& run) { return run.settings.holdout.has_value(); })) {
      observer.warn(R"("split" is ignored without "folds" or "holdout")");
    } else if (std::ranges::none_of(runs, is_used)) {
      observer.warn(fmt::format("\"{}\" is ignored by the solver of every run", option.key));
    }
  }
}

void check_experiment_files(const std::string& path, const std::vector<PlannedRun>& runs,
                            const std::filesystem::path& folder) {
  std::vector<FileUse> inputs{{path, "the experiment"}};
  std::vector<FileUse> outputs{{folder / "summary.csv", "the summary", FileKind::lines},
                               {folder / "report.html", "the report"}};
  for (const PlannedRun& run : runs) {
    std::ranges::copy(files_read(run.settings), std::back_inserter(inputs));
    outputs.push_back({folder / run.model_file(), "a run's model", FileKind::model});
    outputs.push_back({folder / run.report_file(), "a run's report"});
  }
  check_outputs(outputs, inputs);
}

}  // namespace

int run_command(const Invocation& invocation, const Context& context, Console& console) {
  namespace fs = std::filesystem;
  const Settings& settings = invocation.settings;
  const std::string& path = invocation.operands[0];
  ExperimentPlan plan = plan_experiment(path);
  warn_of_unused_options(plan.runs, console);
  for (PlannedRun& run : plan.runs) {
    if (settings.given.contains("threads")) run.settings.threads = settings.threads;
    if (settings.reading.weighted) apply_flags({{"weighted", true}}, run.settings);
    if (!settings.memory.empty()) run.settings.memory = settings.memory;
  }
  if (!settings.output.empty()) plan.folder = settings.output;
  const fs::path folder = plan.folder.empty() ? fs::path(path).stem().string() + "-results" : plan.folder;
  check_experiment_files(path, plan.runs, folder);
  if (std::error_code error; !fs::create_directories(folder, error) && error) {
    throw InputError(fmt::format("{}: cannot make this folder: {}. Choose another with -o.", printable(folder.string()),
                                 error.message()));
  }
  ReportFile summary(folder / "summary.csv");
  ReportFile page(folder / "report.html");

  defer_interrupts();
  const Json reports = run_experiment(context, plan.runs, folder);
  std::set<std::string> metrics;
  std::set<std::string> validation_metrics;
  for (std::size_t at = 0; at < plan.runs.size(); ++at) {
    if (!reports[at].contains("config")) continue;
    Settings& own = plan.runs[at].settings;
    own.loss = reports[at]["config"].value("loss", own.loss);  // as the data settled it
    own.reading.multilabel = reports[at]["config"].value("multilabel", false);
    if (own.has_validation()) validation_metrics.insert(own.chosen_metric());
    if (own.has_validation() || own.asks_for_folds()) metrics.insert(own.chosen_metric());
  }
  const std::size_t failed = count_with_status(reports, "failed");
  const std::size_t impossible = count_with_status(reports, "impossible");
  const Table table = experiment_table(reports, validation_metrics);
  std::vector<Chart> charts;
  std::ranges::transform(metrics, std::back_inserter(charts),
                         [&](const std::string& metric) { return metric_chart(plan.runs, reports, metric); });
  std::ranges::copy(convergence_charts(reports), std::back_inserter(charts));
  std::string outcome = fmt::format("{}, of which {} failed{}.", counted(reports.size(), "run"), failed,
                                    impossible == 0 ? "" : fmt::format(" and {} could not be run", impossible));
  for (const std::string& metric : metrics) outcome += " " + best_run(reports, metric);
  const bool has_summary = summary.deliver(summary_csv(plan.runs, reports, settings.reading.verbatim), console);
  const bool has_page =
      page.deliver(html_report("Experiment " + fs::path(path).filename().string(), outcome, charts, {table}), console);
  if (has_summary && has_page)
    console.note(fmt::format("wrote summary.csv and report.html in {}", printable(folder.string())));
  settings.json ? print_json({{"runs", reports}}) : print(format_table(table) + "\n" + outcome + "\n");
  return failed > 0 || !has_summary || !has_page ? kBadInput : kDone;
}

}  // namespace sparsefit
