#include "api/prediction/prediction.hpp"

#include <fmt/format.h>

#include "analysis/scoring/scorer.hpp"
#include "api/argument_checks.hpp"
#include "api/prediction/explainer.hpp"
#include "api/prediction/margin_stream.hpp"
#include "api/reading/table_setup.hpp"
#include "base/error.hpp"
#include "base/text.hpp"
#include "model/target_lookup.hpp"

namespace sparsefit {
namespace {

void consume_margins(const Context& context, const Model& model, const std::vector<std::string>& paths,
                     const DataOptions& options, Purpose purpose, const MarginHandler& consume) {
  const auto ignore = [](const Window& /*window*/, const WindowMargins& /*found*/) {};
  context.threads.run([&] { stream_margins(model, paths, options, purpose, context.observer, ignore, consume); });
}

/// Of a row without a log link.
Experience experience_of(const Model& model, double margin, double target, double weight) {
  if (model.outputs() > 1) return {};
  if (!model.is_classifier()) return {weight, weight * target, weight * margin};
  return {weight, weight * (target + 1) / 2, weight * sigmoid(margin)};
}

}  // namespace

std::vector<double> predict(const Context& context, const Model& model, const std::vector<std::string>& paths,
                            const DataOptions& options, Prediction kind) {
  std::vector<double> all;
  consume_margins(context, model, paths, options, Purpose::predicting,
                  [&](const Window& /*window*/, const WindowMargins& found) {
                    all.insert(all.end(), found.margins.begin(), found.margins.end());
                  });
  if (kind == Prediction::expected) model.predict_in_place(all);
  return all;
}

Explanation explain(const Context& context, const Model& model, const std::vector<std::string>& paths,
                    const DataOptions& options, std::optional<std::size_t> output) {
  check_model(model);
  if (output && *output >= model.outputs())
    throw UsageError(fmt::format("the model has only {}. Explain one of those.", counted(model.outputs(), "output")));
  const Explainer explainer(model, context.observer);
  const std::size_t width = explainer.columns();
  Explanation all{{}, explainer.mean_margins(), {}, {}};
  for (std::size_t column = 0; column < width; ++column) all.columns.push_back(explainer.name_of(column));
  std::vector<Explainer::Amount> amounts;
  const auto add = [&](const Window& window, const WindowMargins& found) {
    for (std::size_t row = 0; row < window.rows.size(); ++row) {
      all.outputs.push_back(output.value_or(explainer.leading_output(found, row)));
      explainer.list(window.rows, found, row, all.outputs.back(), width, amounts);
      const std::size_t first = all.amounts.size();
      all.amounts.resize(first + width);
      for (const auto& [column, value] : amounts) all.amounts[first + column] = value;
    }
  };
  consume_margins(context, model, paths, options, Purpose::predicting, add);
  return all;
}

Metrics evaluate(const Context& context, const Model& model, const std::vector<std::string>& paths,
                 const DataOptions& options, const EvaluationOptions& extras) {
  check_model(model);
  const bool has_lists = model.scheme == Scheme::multilabel;
  if (options.multilabel && !has_lists)
    throw UsageError("‹multilabel› needs a model that was trained with it. Leave it out.");
  if (options.unlabeled) throw UsageError("rows to score need their labels. Leave out ‹unlabeled›.");
  TargetLookup lookup(model);
  Scorer scorer(model, extras.threshold ? model.margin_at(*extras.threshold) : 0);
  std::vector<std::size_t> labels;
  const bool has_log_link = traits_of(model.loss).has_log_link;
  const double exposure_power = reading_for(model, options).table.exposure_power;
  Lorenz lorenz;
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
        if (extras.on_row && weight > 0)
          extras.on_row({{margins, model.outputs()}, std::vector<double>(labels.begin(), labels.end()), weight});
        scorer.add(margins, labels, weight);
        continue;
      }
      const auto target = lookup.find(rows.label_tokens[row].text, number(row));
      if (!target) lookup.refuse(rows.label_tokens[row].text, window.place(row));
      scorer.add(margins, *target, weight, found.null_margins[row]);
      if (weight == 0 || (!has_log_link && !extras.on_row)) continue;
      const Experience experience =
          has_log_link ? Experience::of_count(margins[0], found.offset(row), *target, weight, exposure_power)
                       : experience_of(model, margins[0], *target, weight);
      if (has_log_link) lorenz.add(experience);
      if (!extras.on_row) continue;
      extras.on_row({{margins, model.outputs()},
                     {&*target, 1},
                     weight,
                     experience,
                     options.table.keep.empty() ? "" : rows.kept[row]});
    }
  };
  consume_margins(context, model, paths, options, Purpose::scoring, score);
  Metrics metrics = scorer.finish(name_of_rows(paths, options));
  if (has_log_link) metrics.values.push_back({"gini", lorenz.gini()});
  return metrics;
}

}  // namespace sparsefit
