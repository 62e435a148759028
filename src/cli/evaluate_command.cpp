#include "cli/commands.hpp"
#include "cli/output.hpp"
#include "experiment/margin_stream.hpp"
#include "experiment/target_lookup.hpp"
#include "experiment/training.hpp"
#include "io/byte_source.hpp"
#include "io/model_file.hpp"

namespace sparsefit {

int evaluate_command(const Invocation& invocation, Console& console) {
  const Settings& settings = invocation.settings;
  const Model model = read_model(invocation.operands[0]);
  const std::vector<std::string> paths(invocation.operands.begin() + 1, invocation.operands.end());
  const TargetLookup lookup(model);
  Scorer scorer(loss_of(model), model.outputs());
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
  const Json metrics = metrics_to_json(scorer.finish(display_name(paths[0])));
  console.clear_progress();
  settings.json ? print_json(metrics) : print(format_table(field_rows(metrics)));
  return kDone;
}

}  // namespace sparsefit
