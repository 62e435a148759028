#include "base/error.hpp"
#include "cli/commands/commands.hpp"
#include "cli/output/output.hpp"
#include "experiment/scoring/margin_stream.hpp"
#include "experiment/scoring/scorer.hpp"
#include "experiment/training/training_report.hpp"
#include "io/model/model_file.hpp"
#include "io/stream/byte_source.hpp"
#include "model/target_lookup.hpp"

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

}  // namespace

int evaluate_command(const Invocation& invocation, const Context& /*context*/, Console& console) {
  const Settings& settings = invocation.settings;
  const Model model = read_model(invocation.operands[0]);
  const std::vector<std::string> paths(invocation.operands.begin() + 1, invocation.operands.end());
  TargetLookup lookup(model);
  const bool has_lists = model.scheme == Scheme::multilabel;
  if (settings.multilabel && !has_lists)
    throw UsageError("--multilabel needs a model that was trained with it. Leave it out.");
  if (settings.per_class && !model.is_classifier())
    throw UsageError("--per-class needs a classifier, but this is a regression model. Leave it out.");
  Scorer scorer(model, settings.threshold ? model.margin_at(*settings.threshold) : 0);
  std::vector<std::size_t> labels;
  const auto score = [&](const Window& window, const WindowMargins& found) {
    const ParsedRows& rows = window.rows;
    const auto number = [&](std::size_t at) {
      return rows.label_tokens[at].is_word ? std::nullopt : std::optional(rows.labels[at]);
    };
    for (std::size_t row = 0, at = 0; row < rows.size(); ++row) {
      const double* margins = &found.margins[row * model.outputs()];
      const double weight = rows.weights.empty() ? 1 : rows.weights[row];
      if (has_lists) {
        for (labels.clear(); at < rows.label_ends[row]; ++at)
          labels.push_back(lookup.find_or_add(rows.label_tokens[at].text, number(at)));
        scorer.add(margins, labels, weight);
        continue;
      }
      const auto target = lookup.find(rows.label_tokens[row].text, number(row));
      if (!target) lookup.refuse(rows.label_tokens[row].text, window.place(row));
      scorer.add(margins, *target, weight, found.null_margins[row]);
    }
  };
  stream_margins(model, paths, settings, false, console, [](const Window&, const WindowMargins&) {}, score);
  const Metrics scores = scorer.finish(display_name(paths[0]));
  Json metrics = metrics_to_json(scores);
  if (settings.per_class) metrics["classes"] = per_class_scores(model, scores.tallies);
  console.clear_progress();
  settings.json ? print_json(metrics) : print(format_facts(metrics));
  return kDone;
}

}  // namespace sparsefit
