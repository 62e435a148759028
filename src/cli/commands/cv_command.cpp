#include <fmt/format.h>
#include <fmt/ranges.h>

#include "cli/commands/commands.hpp"
#include "cli/interrupt.hpp"
#include "cli/output/html_report.hpp"
#include "cli/output/model_destination.hpp"
#include "cli/output/report_file.hpp"
#include "cli/output/run_views.hpp"
#include "experiment/search/cross_validation.hpp"
#include "experiment/training/training_report.hpp"

namespace sparsefit {
namespace {

Table path_table(const CrossValidation& search) {
  Table table{{search.path.key, search.metric, "standard error", "mean non-zero weights", "status", ""}};
  for (const PathPoint& point : search.points) {
    table.push_back({format_value(point.value), format_value(point.score.value),
                     fmt::format("{:.2g}", point.score.standard_error), fmt::format("{:.0f}", point.nonzero_weights),
                     std::string(name_of(point.status)), &point == &search.points[search.chosen] ? "chosen" : ""});
  }
  return table;
}

std::vector<Chart> path_charts(const CrossValidation& search, const std::vector<WeightCourse>& courses) {
  const Axis penalty{search.path.key, true};
  const double chosen = search.points[search.chosen].value;
  Chart curve{"Validation curve", penalty, {search.metric}, {{"all held-out rows ± one standard error", {}}}, chosen};
  for (const PathPoint& point : search.points)
    curve.series[0].points.push_back({point.value, point.score.value, point.score.standard_error});
  Chart weights{"Coefficient path", penalty, {"weight, fitted on all rows"}, {}, chosen};
  for (const WeightCourse& course : courses) {
    Series& series = weights.series.emplace_back(Series{course.name, {}});
    for (std::size_t at = 0; at < course.weights.size(); ++at)
      series.points.push_back({search.points[at].value, course.weights[at]});
  }
  return {curve, weights};
}

}  // namespace

int cv_command(const Invocation& invocation, const Context& context, Console& console) {
  const Settings& settings = invocation.settings;
  Settings searched = with_penalty(settings, searched_key(settings), 1);
  searched.given.erase("metric");  // here every solver uses it
  check_solver(context, searched);
  if (settings.given.contains("C"))
    console.warn("-C is ignored, since cv searches it. Pass --values to choose what it tries");
  ModelDestination destination(settings, true);
  ReportFile report(settings.report, settings);
  ReportFile folds(settings.write_folds, settings);
  const TrainingData data = read_training_data(context, settings);
  defer_interrupts();
  const CrossValidation search = cross_validate(context, data, settings);
  if (context.cancelled()) {
    console.warn("interrupted during the search, so nothing was written");
    if (search.points.empty()) return kStoppedShort;
    settings.json ? print_json(cross_validation_report(search, settings)) : print(format_table(path_table(search)));
    return kStoppedShort;
  }
  const PathPoint& point = search.points[search.chosen];
  const Settings chosen = with_penalty(settings, search.path.key, point.value);
  Training training = train_model(context, data, chosen);
  int code = destination.deliver(training, console);

  const std::string summary = fmt::format("{} = {:g} was chosen, with {} {:.6g} over {} folds.", search.path.key,
                                          point.value, search.metric, point.score.value, settings.folds);
  const Table table = path_table(search);
  if (report.is_wanted()) {
    const auto charts = path_charts(search, trace_weights(context, data, settings, search, training.model));
    if (!report.deliver(html_report("Cross-validation on " + data.train.name, summary, charts, table), console))
      code = kBadInput;
  }
  if (folds.is_wanted() && !folds.deliver(fmt::format("{}\n", fmt::join(search.fold_of, "\n")), console))
    code = kBadInput;
  if (settings.json) {
    Json fields = cross_validation_report(search, settings);
    fields["refit"] = training_report(data, chosen, training);
    print_json(fields);
  } else if (!destination.is_standard_output()) {
    print(fmt::format("{}\n{} Refitted on all rows:\n{}", format_table(table), summary, training_summary(training)));
  }
  return code;
}

}  // namespace sparsefit
