#include "fit/fitter/trainer.hpp"

#include <fmt/format.h>

#include "base/text.hpp"
#include "fit/fitter/absent_classes.hpp"
#include "fit/fitter/fitter.hpp"
#include "fit/fitter/label_trainer.hpp"

namespace sparsefit {
namespace {

std::string describe(const Model& model) {
  if (model.scheme == Scheme::multilabel) return "multilabel data";
  if (!model.is_classifier()) return traits_of(model.loss).has_log_link ? "regression with a log link" : "regression";
  return fmt::format("the classes {}{}", listed(model.classes),
                     model.scheme == Scheme::single ? "" : ", each against the rest");
}

}  // namespace

Model shape_of(const Dataset& data, const FitOptions& options) {
  Model shape;
  shape.loss = options.loss;
  const LossTraits loss = traits_of(options.loss);
  if (!loss.is_classifier()) return shape;
  for (const Label& label : data.label_set.distinct) shape.classes.push_back(label.spelling);
  const bool splits = options.multiclass == Multiclass::one_against_rest ||
                      (options.multiclass == Multiclass::automatic && !loss.gives_probabilities);
  if (splits && shape.classes.size() > 2) shape.scheme = Scheme::one_against_rest;
  if (data.is_multilabel()) shape.scheme = Scheme::multilabel;
  return shape;
}

std::string why_unlike(const Model& model, const Model& shape) {
  const bool is_alike =
      model.scheme == shape.scheme && traits_of(model.loss).has_log_link == traits_of(shape.loss).has_log_link &&
      (model.scheme == Scheme::multilabel || std::ranges::equal(model.classes, shape.classes, same_label));
  return is_alike ? "" : fmt::format("the model is for {}, but this fit is for {}", describe(model), describe(shape));
}

std::unique_ptr<Trainer> make_trainer(const Context& context, const Dataset& data, const FitOptions& options,
                                      const HeldOut& held_out) {
  const Model shape = shape_of(data, options);
  if (const std::string why = options.rules.prior ? why_unlike(*options.rules.prior, shape) : ""; !why.empty())
    throw InputError(fmt::format("‹prior›: {}. Use the same classes and loss, or leave it out.", why));
  if (shape.scheme != Scheme::single) return make_label_trainer(context, data, options, held_out);
  auto single = std::make_unique<Fitter>(context, data, options, held_out);
  // Without an intercept, a class that has no rows still has a finite optimum.
  if (single->problem().targets().absent_classes.empty() || !options.intercept) return single;
  return leave_out_absent_classes(std::move(single), options, held_out);
}

}  // namespace sparsefit
