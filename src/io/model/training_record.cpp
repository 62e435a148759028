#include "io/model/training_record.hpp"

#include "io/text/json.hpp"
#include "terms/encoding.hpp"

namespace sparsefit {

std::string describe_training(const Fit& fit, std::string_view options, const TermEffects& effects) {
  const IdRange ids = fit.model.trained_ids;
  Json training{{"solver", fit.solver},
                {"status", name_of(fit.status)},
                {"objective", fit.objective},
                {"gap", fit.gap},
                {"certified", fit.certified}};
  if (!ids.empty()) training["feature_ids"] = Json::array({id_to_json(ids.first), id_to_json(ids.last)});
  training.update(parse_json(options));
  if (!effects.importance.empty()) training.update({{"importance", effects.importance}, {"spreads", effects.spreads}});
  return dump_json(training);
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
