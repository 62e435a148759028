#include "base/error.hpp"
#include "cli/commands/commands.hpp"
#include "cli/output/output.hpp"
#include "experiment/scoring/margin_stream.hpp"
#include "experiment/training/training_report.hpp"
#include "io/model/model_file.hpp"
#include "io/stream/byte_source.hpp"
#include "model/target_lookup.hpp"

namespace sparsefit {
namespace {

Json per_class_scores(const Model& model, const std::vector<ClassTally>& tallies) {
  const auto ratio = [](double part, double whole) { return whole > 0 ? Json(part / whole) : Json(); };
  Json scores = Json::array();
  for (std::size_t k = 0; k < tallies.size(); ++k) {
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
  const TargetLookup lookup(model);
  if (settings.per_class && !model.is_classifier())
    throw UsageError("--per-class needs a classifier, but this is a regression model. Leave it out.");
  Scorer scorer(model.loss, model.outputs(), settings.threshold ? model.margin_at(*settings.threshold) : 0);
  const auto score = [&](const Window& window, std::span<const double> margins) {
    const ParsedRows& rows = window.rows;
    for (std::size_t row = 0; row < rows.size(); ++row) {
      const LabelToken& label = rows.label_tokens[row];
      const auto target = lookup.find(label.text, label.is_word ? std::nullopt : std::optional(rows.labels[row]));
      if (!target) lookup.refuse(label.text, window.place(row));
      scorer.add(&margins[row * model.outputs()], *target, rows.weights.empty() ? 1 : rows.weights[row]);
    }
  };
  stream_margins(model, paths, read_options(settings), console, [](const Window&, std::span<const double>) {}, score);
  Json metrics = metrics_to_json(scorer.finish(display_name(paths[0])));
  if (settings.per_class) metrics["classes"] = per_class_scores(model, scorer.tallies());
  console.clear_progress();
  settings.json ? print_json(metrics) : print(format_facts(metrics));
  return kDone;
}

}  // namespace sparsefit
