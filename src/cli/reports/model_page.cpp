#include "cli/reports/model_page.hpp"

#include <fmt/format.h>

#include "api/labels/loss_choice.hpp"
#include "base/text.hpp"
#include "cli/reports/effect_views.hpp"
#include "cli/reports/html_report.hpp"
#include "cli/reports/training_report.hpp"
#include "terms/encoding.hpp"

namespace sparsefit {

std::string model_page(const TrainingData& data, const Training& training, const std::string& more) {
  const Model& model = training.model;
  std::string summary = fmt::format("{}; the loss is {}; the status is {}. {}", counted(data.fitted_rows(), "row"),
                                    describe_loss(model.loss, data.train), name_of(training.status), more);
  if (!model.encoding) {
    Chart gaps{"Gap against time", {"seconds"}, {"(F − F*) / F", true}, {{training.solver, {}}}};
    for (const HistoryEntry& entry : training.history)
      gaps.series[0].points.push_back({entry.seconds, entry.gap.value_or(NAN)});
    return html_report("Model of " + data.train.name, summary, {gaps}, {});
  }
  summary +=
      " The prediction is a sum of these effects, shown from the largest. After ± stands an effect's standard "
      "deviation, and grey bars show where the rows are.";
  Json terms = terms_to_json(*model.encoding, training.effects, training.penalties);
  for (Json& term : terms) term.erase("parts");
  return html_report(fmt::format("{} in {}", model.encoding->duties[kTarget], data.train.name), summary,
                     effect_charts(model, training.effects, leading_effects(model, training.effects)),
                     terms.empty() ? std::vector<Table>() : std::vector<Table>{list_table(terms)});
}

}  // namespace sparsefit
