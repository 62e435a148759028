#include <fmt/format.h>

#include "api/sparsefit.hpp"
#include "base/error.hpp"
#include "base/text.hpp"
#include "cli/commands/commands.hpp"
#include "cli/output/output.hpp"
#include "cli/output/report_file.hpp"
#include "cli/reports/evaluation/breakdown.hpp"
#include "cli/reports/evaluation/evaluation_views.hpp"
#include "cli/reports/html_report.hpp"
#include "cli/reports/training_report.hpp"
#include "config/checks/file_checks.hpp"
#include "config/checks/option_effects.hpp"
#include "io/stream/byte_source.hpp"

namespace sparsefit {
namespace {

Json per_class_scores(const Model& model, const std::vector<ClassTally>& tallies) {
  const auto ratio = [](double part, double whole) { return whole > 0 ? Json(part / whole) : Json(); };
  Json scores = Json::array();
  for (std::size_t k = 0; k < model.classes.size(); ++k) {
    const auto [actual, predicted, correct] = tallies[model.positive_class == 0 ? 1 - k : k];
    scores.push_back({{"label", model.classes[k]},
                      {"support", actual},
                      {"precision", ratio(correct, predicted)},
                      {"recall", ratio(correct, actual)},
                      {"f1", ratio(2 * correct, actual + predicted)}});
  }
  return scores;
}

using Views = std::vector<std::unique_ptr<EvaluationViews>>;

Views views_for(const Model& model) {
  const LossTraits loss = traits_of(model.loss);
  Views views;
  if (model.is_classifier()) views.push_back(make_class_views(model));
  if (loss.has_log_link) views.push_back(make_lift_views(model));
  if (!model.is_classifier() || loss.has_shares) views.push_back(make_residual_views(model));
  return views;
}

std::string evaluation_page(const Model& model, const Metrics& scores, const Views& views, const Breakdown& by,
                            const std::string& title) {
  std::vector<Chart> charts;
  std::vector<Table> tables{Table(2)};
  for (const auto& [name, value] : scores.values) {
    if (!value) continue;
    tables[0][0].emplace_back(name);
    tables[0][1].push_back(format_value(*value));
  }
  for (const auto& view : views) view->draw(charts, tables);
  if (model.is_classifier()) tables.push_back(list_table(per_class_scores(model, scores.tallies)));
  const std::string summary =
      fmt::format("{}, scored with a {} model.{}", counted(scores.rows, "row"), traits_of(model.loss).name,
                  charts.empty() ? " The curves need rows of at least two classes." : "");
  by.draw(charts, tables);
  return html_report(title, summary, charts, tables);
}

}  // namespace

int evaluate_command(const Invocation& invocation, const Context& context, Console& console) {
  const Settings& settings = invocation.settings;
  ReportFile report(settings.report);
  const Model model = load(invocation.operands[0]);
  const std::vector<std::string> paths(invocation.operands.begin() + 1, invocation.operands.end());
  if (settings.per_class && !model.is_classifier())
    throw UsageError("--per-class needs a classifier, but this is a regression model. Leave it out.");
  const Views views = report.is_wanted() ? views_for(model) : Views();
  DataOptions options = options_to_score(paths, model, settings);
  Breakdown by(model, settings.by, options);
  EvaluationOptions extras{settings.threshold};
  if (!views.empty() || !settings.by.empty()) {
    extras.on_row = [&](const ScoredRow& row) {
      for (const auto& view : views) view->add(row);
      by.add(row);
    };
  }
  const Metrics scores = evaluate(context, model, paths, options, extras);
  Json metrics = metrics_to_json(scores);
  if (settings.per_class) metrics["classes"] = per_class_scores(model, scores.tallies);
  if (!settings.by.empty()) metrics["by"] = by.to_json();
  const std::string title = fmt::format("{} on {}", display_name(invocation.operands[0]), display_name(paths[0]));
  const bool is_delivered = views.empty() || report.deliver(evaluation_page(model, scores, views, by, title), console);
  console.clear_progress();
  if (!fills_standard_output(invocation.command, settings))
    settings.json ? print_json(metrics) : print(format_facts(metrics));
  return is_delivered ? kDone : kBadInput;
}

}  // namespace sparsefit
