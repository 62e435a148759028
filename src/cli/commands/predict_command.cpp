#include "api/prediction/margin_stream.hpp"
#include "api/sparsefit.hpp"
#include "base/error.hpp"
#include "cli/commands/commands.hpp"
#include "cli/output/explanation_format.hpp"
#include "cli/output/interval_format.hpp"
#include "cli/output/prediction_format.hpp"
#include "config/checks/option_effects.hpp"

namespace sparsefit {

int predict_command(const Invocation& invocation, const Context& /*context*/, Console& console) {
  Settings settings = invocation.settings;
  OutputFile output(settings.output.empty() ? "-" : settings.output);
  const Model model = load(invocation.operands[0]);
  if (model.encoding && settings.reading.table.keep.size() > 1) {
    std::vector<std::string> names;
    for (const Column& column : model.encoding->columns) names.push_back(column.name);
    settings.reading.table.keep = ColumnNames(names).rejoin(settings.reading.table.keep);
  }
  if (!settings.reading.feature_names.empty() && !settings.explain)
    throw UsageError("--feature-names names the features for --explain. Pass that too, or leave it out.");
  const PredictionFormat format(model, settings, settings.output);
  std::optional<ExplanationFormat> reasons;
  if (settings.explain) reasons.emplace(model, settings, format.is_csv(), console);
  std::optional<IntervalFormat> intervals;
  if (settings.interval) intervals.emplace(model, settings, format.is_csv());
  std::vector<std::string> sequels = reasons ? reasons->titles() : std::vector<std::string>();
  if (intervals) sequels.insert(sequels.begin(), {"low", "high"});
  std::string header = settings.header || !settings.reading.table.keep.empty()
                           ? format.header(sequels)
                           : "";  // held back, so that a bad file prints nothing
  const std::vector<std::string> paths(invocation.operands.begin() + 1, invocation.operands.end());
  std::vector<std::string> texts(window_slots());

  stream_margins(
      model, paths, options_to_score(paths, model, settings), Purpose::predicting, console,
      [&](const Window& window, const WindowMargins& found) {
        texts[window.slot].clear();
        std::vector<Explainer::Amount> amounts;
        const Buffer<double> widths = intervals ? intervals->half_widths(window.rows) : Buffer<double>();
        format.append_rows(found.margins, window.rows.kept, texts[window.slot],
                           [&](std::size_t row, std::string& text) {
                             if (intervals) intervals->append(found.margins[row], widths[row], text);
                             if (reasons) reasons->append(window.rows, found, row, amounts, text);
                           });
      },
      [&](const Window& window, const WindowMargins& /*found*/) {
        if (output.is_standard_output()) console.clear_progress();
        output.write(std::exchange(header, ""));
        output.write(texts[window.slot]);
      });
  output.write(header);
  output.commit();
  return kDone;
}

}  // namespace sparsefit
