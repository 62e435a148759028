#include "api/sparsefit.hpp"

#include <fmt/format.h>

#include <cmath>

#include "api/borrowed_data.hpp"
#include "fit/fitter/trainer.hpp"
#include "fit/plan/catalogue.hpp"
#include "model/predictor.hpp"

namespace sparsefit {
namespace {

void check_options(const FitOptions& options) {
  const auto require = [](bool holds, std::string_view rule) {
    if (!holds) throw UsageError(fmt::format("the options are not valid: {}.", rule));
  };
  const auto is_factor = [](double number) { return number >= 0 && std::isfinite(number); };
  const auto is_positive = [&](double number) { return is_factor(number) && number > 0; };
  const auto is_below_one = [](double number) { return number >= 0 && number < 1; };
  const PenaltyOptions& penalty = options.penalty;
  const AdamOptions& adam = options.adam;
  require(is_positive(penalty.c), "c must be above 0");
  require(penalty.l1_ratio >= 0 && penalty.l1_ratio <= 1, "l1_ratio must be from 0 to 1");
  require(is_factor(penalty.l1.value_or(0)) && is_factor(penalty.l2.value_or(0)), "l1 and l2 must be from 0 up");
  require(is_below_one(options.tol), "tol must be from 0 to below 1");
  require(options.max_iterations > 0 && options.max_seconds.value_or(1) > 0, "the limits must be above 0");
  for (const auto& entry : options.class_weights) require(is_positive(entry.second), "class weights must be above 0");
  require(traits_of(options.loss).is_classifier() || (!options.weighs_classes() && options.positive_class.empty()),
          "a regression has no classes to weigh or to choose from");
  require(adam.epochs > 0 && adam.batch_size > 0 && is_positive(adam.learning_rate) && is_positive(adam.epsilon),
          "Adam's epochs, batch_size, learning_rate and epsilon must be above 0");
  require(is_below_one(adam.beta1) && is_below_one(adam.beta2), "beta1 and beta2 must be from 0 to below 1");
  require(is_valid(options.loss), "power must be between 1 and 2, delta above 0, and quantile between 0 and 1");
  for (const auto& entry : options.rules.factors) require(is_factor(entry.second), "penalty factors must be from 0 up");
  for (const auto& [id, limits] : options.rules.limits)
    require(limits.lower <= limits.upper && std::isfinite(limits.clamp(0)),
            "limits must have a finite number between them");
  check_suitable(options.solver, Demands(options));
}

void check_model(const Model& model) {
  const bool is_whole = model.scheme == Scheme::single ? model.weights.size() == model.features.size() * model.outputs()
                                                       : model.sparse_weights.size() == model.outputs();
  if (model.outputs() == 0 || !is_whole)
    throw UsageError("the model is empty, or lacks a weight for some feature and output. Use one that fit() returned.");
}

}  // namespace

Fit fit(const Context& context, const Examples& examples, const FitOptions& options, const Model* start) {
  check_options(options);
  if (context.cluster.size() > 1)
    throw UsageError("examples in memory cannot be shared among ranks. Use sparsefit-mpi.");
  if (start != nullptr) check_model(*start);
  if (options.rules.prior) check_model(*options.rules.prior);
  Fit result;
  context.threads.run([&] {
    const Dataset data = borrow(examples, traits_of(options.loss).is_classifier());
    const auto trainer = make_trainer(context, data, options);
    if (const std::string why = start == nullptr ? "" : why_unlike(*start, trainer->shape()); !why.empty())
      throw InputError(why + ". Leave out the starting model.");
    result = trainer->fit(options, {start});
  });
  return result;
}

void predict(const Context& context, const Model& model, const SparseView& x, std::span<double> out, Prediction kind,
             std::span<const double> offsets) {
  check_model(model);
  const std::size_t outputs = model.outputs();
  if (out.size() != x.rows * outputs)
    throw UsageError(fmt::format("the predictions need room for {} numbers, not {}.", x.rows * outputs, out.size()));
  check_matrix(x, {});
  check_offsets(offsets, x.rows);
  if (model.has_offsets && offsets.size() != x.rows)
    throw UsageError("the model was trained with offsets. Give one per row; zeros leave them out.");
  Buffer<std::uint32_t> positions(x.columns, static_cast<std::uint32_t>(model.features.size()));
  for (std::uint32_t at = 0; at < model.features.size(); ++at) {
    if (model.features[at] < x.columns) positions[model.features[at]] = at;
  }
  context.threads.run(
      [&] { Predictor(model, positions).margins({x.rows, x.columns, x.offsets, x.indices, x.values, x.type}, out); });
  add_offsets(offsets, out);
  if (kind == Prediction::expected) model.predict_in_place(out);
}

}  // namespace sparsefit
