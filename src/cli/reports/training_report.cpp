#include "cli/reports/training_report.hpp"

#include "config/layers.hpp"
#include "io/model/term_listing.hpp"

namespace sparsefit {

Json metrics_to_json(const Metrics& metrics) {
  Json fields{{"rows", metrics.rows}};
  for (const auto& [name, value] : metrics.values) fields[std::string(name)] = value ? Json(*value) : Json();
  return fields;
}

Json training_report(const TrainingData& data, const Settings& settings, const Training& training,
                     double write_seconds) {
  const FitSummary& fit = training;
  Json history = Json::array();
  for (const HistoryEntry& entry : fit.history) {
    history.push_back({{"iteration", entry.iteration}, {"seconds", entry.seconds}, {"objective", entry.objective}});
    if (entry.gap) history.back()["gap"] = *entry.gap;
    if (entry.validation) history.back()["validation"] = *entry.validation;
  }
  const Design& matrix = data.train.matrix;
  Json report{{"status", name_of(fit.status)},
              {"loss", settings.loss},
              {"solver", fit.solver},
              {"device", fit.device},
              {"objective", fit.objective},
              {"gap", fit.gap},
              {"certified", fit.certified},
              {"iterations", fit.iterations},
              {"passes", fit.passes},
              {"ranks", training.ranks},
              {"bytes_exchanged", training.bytes_exchanged},
              {"rows", data.fitted_rows()},
              {"features", matrix.columns},
              {"nonzeros", data.train.total_nonzeros},
              {"nonzero_weights", training.model.nonzero_weights()},
              {"seconds",
               {{"read", data.read_seconds},
                {"fit", training.seconds},
                {"write", write_seconds},
                {"total", data.read_seconds + training.seconds + write_seconds}}},
              {"validation", training.validation ? metrics_to_json(*training.validation) : Json()},
              {"config", settings_to_json(settings, Kept::in_report)},
              {"history", history}};
  if (const LossTraits loss = traits_of(training.model.loss); loss.parameter == "theta")
    report["theta"] = loss.parameter_value;
  if (!data.encoding && !fit.penalties.empty())
    report["terms"].push_back({{"name", "all"},
                               {"kind", "features"},
                               {"importance", nullptr},
                               {"penalty", fit.penalties[0].penalty},
                               {"edf", fit.penalties[0].edf}});
  if (!data.encoding) return report;
  const auto [no_target, no_exposure, totals] = data.left_out;
  report["left_out"] = {{"no_target", no_target}, {"no_exposure", no_exposure}, {"totals", totals}};
  report["terms"] = terms_to_json(*training.model.encoding, training.effects, fit.penalties);
  return report;
}

}  // namespace sparsefit
