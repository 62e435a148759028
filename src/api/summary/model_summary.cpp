#include "api/summary/model_summary.hpp"

#include "api/argument_checks.hpp"
#include "api/reading/training_data.hpp"
#include "base/error.hpp"
#include "base/stopwatch.hpp"
#include "io/model/feature_names.hpp"
#include "io/text/json.hpp"

namespace sparsefit {
namespace {

RecordedEnd recorded_end(const Model& model) {
  const Json record = parse_json(model.training);
  RecordedEnd end;
  if (record.value("objective", Json()).is_number()) end.objective = record["objective"].get<double>();
  if (record.value("rows", Json()).is_number_unsigned()) end.rows = record["rows"].get<std::uint64_t>();
  if (record.value("gap", Json()).is_number()) end.gap = record["gap"].get<double>();
  end.is_converged = record.value("status", Json()) == "converged";
  return end;
}

void name_features(const Model& model, const std::string& path, Observer& observer, Summary& summary) {
  if (path.empty()) return;
  const FeatureNames names(path, model, observer);
  for (Coefficient& own : summary.coefficients) {
    if (own.term != Coefficient::kNoTerm && !names[own.id].empty()) own.name = names[own.id];
  }
}

Json text_or_null(std::string_view text) { return text.empty() ? Json() : Json(text); }

void add_effect(const Effect& effect, Json& fields) {
  fields["estimate"] = effect.estimate;
  fields["error"] = effect.error;
  fields["low"] = effect.low;
  fields["high"] = effect.high;
}

Json coefficient_to_json(const Summary& summary, const Coefficient& own) {
  Json fields = Json::object();
  fields.get_ref<Json::object_t&>().reserve(12);
  fields["name"] = own.name;
  fields["term"] = own.term == Coefficient::kNoTerm ? Json() : Json(summary.terms[own.term].name);
  if (!summary.classes.empty()) fields["class"] = summary.classes[own.output];
  add_effect(own, fields);
  fields["p"] = own.p;
  if (!summary.ratio_name.empty()) fields["ratio"] = std::exp(own.estimate);
  if (own.rows >= 0) fields["rows"] = static_cast<std::uint64_t>(own.rows);
  if (!own.reason.empty()) fields["reason"] = own.reason;
  return fields;
}

Json curve_to_json(const Summary& summary, const ShapeEffects& shape) {
  Json fields{{"name", shape.name}};
  if (!summary.classes.empty()) fields["class"] = summary.classes[shape.output];
  if (!shape.reason.empty()) fields["reason"] = shape.reason;
  for (std::size_t at = 0; at < shape.places.size(); ++at) {
    Json point{{"at", shape.places[at]}};
    add_effect(shape.effects[at], point);
    fields["points"].push_back(std::move(point));
  }
  return fields;
}

}  // namespace

Summary summarise(const Context& context, const Model& model, const std::vector<std::string>& paths,
                  const DataOptions& data, const SummaryOptions& options) {
  check_model(model);
  if (model.scheme != Scheme::single)
    throw UsageError(model.name +
                     ": a summary needs one fit, and this model has one per label. Train a model of two classes for "
                     "the label in question, or list the weights with `sparsefit inspect`.");
  if (!(options.confidence > 0 && options.confidence < 1))
    throw UsageError("‹confidence› must be above 0 and below 1.");
  TrainingData rows = read_data_for(context, model, paths, data);
  if (options.holdout) hold_out(context, rows, *options.holdout, model.loss, options.split);
  const Stopwatch clock;
  FitOptions given = options.fit;
  given.loss = model.loss;
  given.scales_delta = false;
  given.takes_one_class = true;
  given.positive_class = model.has_two_classes() && model.positive_class == 0 ? model.classes[0] : "";
  given = rows.complete(given);
  Summary summary;
  context.threads.run([&] {
    summary = summarise_fit(context, model, recorded_end(model),
                            {rows.train, given, rows.fitted_rows(), rows.exposure_power != 0}, options);
  });
  name_features(model, data.feature_names, Observer::silent(), summary);
  summary.read_seconds = rows.read_seconds;
  summary.seconds = clock.seconds();
  return summary;
}

std::string summary_to_json(const Summary& summary, int indent) {
  Json fields{{"loss", summary.loss},
              {"errors", kErrorKindNames.at(static_cast<std::size_t>(summary.errors))},
              {"posterior", summary.is_posterior},
              {"confidence", summary.confidence},
              {"own_data", summary.is_own_data},
              {"reason", text_or_null(summary.reason)},
              {"notes", summary.notes},
              {"rows", summary.rows},
              {"weights", summary.weights},
              {"observations", summary.observations},
              {"clusters", summary.clusters},
              {"edf", summary.edf},
              {"deviance", summary.deviance},
              {"null_deviance", summary.null_deviance},
              {"dispersion", summary.dispersion},
              {"pearson_dispersion", summary.pearson_dispersion},
              {"aic", summary.aic},
              {"seconds", {{"read", summary.read_seconds}, {"errors", summary.seconds}}}};
  if (summary.theta) fields["theta"] = *summary.theta;
  if (!summary.classes.empty()) fields["base_class"] = summary.classes[0];
  if (!summary.positive_class.empty()) fields["positive_class"] = summary.positive_class;
  // An object copies its members as it grows, so the long lists are filled once it is whole.
  for (const char* key : {"terms", "coefficients", "curves"}) fields[key] = Json::array();
  for (const auto& [name, kind, edf, p, reason] : summary.terms) {
    fields["terms"].push_back({{"name", name}, {"kind", kind}, {"edf", edf}, {"p", p}});
    if (!reason.empty()) fields["terms"].back()["reason"] = reason;
  }
  Json& coefficients = fields["coefficients"];
  for (const Coefficient& own : summary.coefficients) coefficients.push_back(coefficient_to_json(summary, own));
  for (const ShapeEffects& shape : summary.shapes) {
    if (!shape.is_pair) fields["curves"].push_back(curve_to_json(summary, shape));
  }
  return dump_json(fields, indent);
}

}  // namespace sparsefit
