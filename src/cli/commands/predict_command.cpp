#include <fmt/format.h>
#include <fmt/ranges.h>

#include <cmath>

#include "base/error.hpp"
#include "cli/commands/commands.hpp"
#include "experiment/scoring/margin_stream.hpp"
#include "experiment/training/training.hpp"
#include "io/model/model_file.hpp"

namespace sparsefit {
namespace {

/// Spells one line per row of margins.
class PredictionFormat {
 public:
  PredictionFormat(const Model& model, const Settings& settings)
      : model_(model),
        labels_(settings.type == "value" && model.is_classifier()),
        probabilities_(settings.type == "probability"),
        margins_(settings.type == "margin") {
    if (probabilities_ && !traits_of(model.loss).gives_probabilities) {
      throw UsageError("--type probability needs a classifier, but this is a regression model. Use --type value.");
    }
    if (!settings.threshold) return;
    cut_ = model.margin_at(*settings.threshold);
    if (!labels_) throw UsageError("--threshold needs --type value. Leave it out.");
  }

  [[nodiscard]] std::string header() const {
    if (labels_) return "label\n";
    if (!model_.is_classifier()) return "value\n";
    if (model_.outputs() == 1) return model_.classes[model_.positive_class] + '\n';
    return fmt::format("{}\n", fmt::join(model_.classes, " "));
  }

  void append_rows(std::span<const double> margins, std::string& text) const {
    const std::size_t outputs = model_.outputs();
    std::vector<double> numbers(outputs);
    for (; !margins.empty(); margins = margins.subspan(outputs)) {
      if (labels_) {
        text += model_.classes[winner(margins.first(outputs))];
      } else {
        std::copy_n(margins.begin(), outputs, numbers.begin());
        if (!margins_) predict_in_place(model_.loss, outputs, numbers);
        fmt::format_to(std::back_inserter(text), "{}", fmt::join(numbers, " "));
      }
      text += '\n';
    }
  }

 private:
  [[nodiscard]] std::size_t winner(std::span<const double> margins) const {
    if (margins.size() == 1) return margins[0] > cut_ ? model_.positive_class : 1 - model_.positive_class;
    return static_cast<std::size_t>(std::ranges::max_element(margins) - margins.begin());
  }

  const Model& model_;
  bool labels_;
  bool probabilities_;
  bool margins_;
  double cut_ = 0;
};

}  // namespace

int predict_command(const Invocation& invocation, const Context& /*context*/, Console& console) {
  const Settings& settings = invocation.settings;
  OutputFile output(settings.output.empty() ? "-" : settings.output, invocation.operands);
  const Model model = read_model(invocation.operands[0]);
  const PredictionFormat format(model, settings);
  std::string header = settings.header ? format.header() : "";  // held back, so that a bad file prints nothing
  std::vector<std::string> texts(window_slots());
  ReadOptions reading = read_options(settings);
  reading.is_prompt = true;
  stream_margins(
      model, {invocation.operands.begin() + 1, invocation.operands.end()}, reading, console,
      [&](const Window& window, std::span<const double> margins) {
        texts[window.slot].clear();
        format.append_rows(margins, texts[window.slot]);
      },
      [&](const Window& window, std::span<const double> /*margins*/) {
        if (output.is_standard_output()) console.clear_progress();
        output.write(std::exchange(header, ""));
        output.write(texts[window.slot]);
      });
  output.write(header);
  output.commit();
  return kDone;
}

}  // namespace sparsefit
