#include "io/model/training_record.hpp"

#include "io/text/json.hpp"
#include "terms/encoding.hpp"

namespace sparsefit {

std::string describe_training(const Fit& fit, std::string_view options, const TermEffects& effects,
                              std::optional<std::uint64_t> rows) {
  const IdRange ids = fit.model.trained_ids;
  Json training{{"solver", fit.solver},
                {"status", name_of(fit.status)},
                {"objective", fit.objective},
                {"gap", fit.gap},
                {"certified", fit.certified}};
  if (rows) training["rows"] = *rows;
  if (!ids.empty()) training["feature_ids"] = Json::array({id_to_json(ids.first), id_to_json(ids.last)});
  training.update(parse_json(options));
  if (!effects.importance.empty()) training.update({{"importance", effects.importance}, {"spreads", effects.spreads}});
  for (const auto& [term, part, penalty, edf] : fit.penalties)
    training["penalties"].push_back({{"term", term}, {"part", part}, {"l2", penalty}, {"edf", edf}});
  return dump_json(training);
}

std::vector<LearntPenalty> penalties_in(const Model& model) {
  std::vector<LearntPenalty> penalties;
  try {
    for (const Json& own : parse_json(model.training).value("penalties", Json::array()))
      penalties.push_back({own.at("term"), own.at("part"), own.at("l2"), own.at("edf")});
  } catch (const Json::exception&) {
    return {};
  }
  const std::size_t terms = model.encoding ? model.encoding->terms.size() : 1;
  std::erase_if(penalties, [&](const LearntPenalty& own) { return own.term >= terms; });
  return penalties;
}

void record_means(const MarginMeans& means, Model& model) {
  Json training = parse_json(model.training);
  if (!means.parts.empty()) training["means"] = means.parts;
  if (model.has_offsets) training["mean_offset"] = means.offset;
  model.training = dump_json(training);
}

MarginMeans means_in(const Model& model) {
  MarginMeans means;
  try {
    const Json training = parse_json(model.training);
    means = {training.value("means", std::vector<double>()), training.value("mean_offset", 0.0)};
  } catch (const Json::exception&) {
    return {};
  }
  const std::size_t parts = model.encoding ? model.encoding->terms.size() : model.features.size();
  if (means.parts.size() != parts * model.outputs()) means.parts.clear();
  return means;
}

TermEffects effects_in(const Model& model) {
  const Json training = parse_json(model.training);
  TermEffects effects;
  for (const auto& [key, numbers] : {std::pair("importance", &effects.importance), {"spreads", &effects.spreads}}) {
    for (const Json& number : training.value(key, Json::array()))
      numbers->push_back(number.is_number() ? number.get<double>() : 0);
    if (!model.encoding || numbers->size() != model.encoding->terms.size()) return {};
  }
  return effects;
}

}  // namespace sparsefit
