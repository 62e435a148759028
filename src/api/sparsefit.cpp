#include "api/sparsefit.hpp"

#include <fmt/format.h>

#include <cmath>

#include "api/borrowed_data.hpp"
#include "api/trainer.hpp"
#include "fit/plan/catalogue.hpp"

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
  if (!options.solver) return;
  if (const std::string why = why_unsuitable(solver_kind(*options.solver), options, 1); !why.empty())
    throw UsageError(why);
}

void check_model(const Model& model) {
  if (model.outputs() == 0 || model.weights.size() != model.features.size() * model.outputs())
    throw UsageError("the model is empty, or lacks a weight for some feature and output. Use one that fit() returned.");
}

}  // namespace

Fit fit(const Context& context, const Examples& examples, const FitOptions& options, const Model* start) {
  check_options(options);
  if (context.cluster.size() > 1)
    throw UsageError("examples in memory cannot be shared among ranks. Use sparsefit-mpi.");
  if (start != nullptr) check_model(*start);
  Fit result;
  context.threads.run([&] {
    const Dataset data = borrow(examples, traits_of(options.loss).is_classifier());
    const Trainer trainer(context, data, options);
    if (const std::string why = start == nullptr ? "" : trainer.why_no_start(*start); !why.empty())
      throw InputError(why + ". Leave out the starting model.");
    result = trainer.fit({start});
  });
  return result;
}

void predict(const Context& context, const Model& model, const SparseView& x, std::span<double> out, Prediction kind) {
  check_model(model);
  const std::size_t outputs = model.outputs();
  if (out.size() != x.rows * outputs)
    throw UsageError(fmt::format("the predictions need room for {} numbers, not {}.", x.rows * outputs, out.size()));
  check_matrix(x, {});
  auto weights = Buffer<double>::zeros(x.columns * outputs);
  for (std::size_t at = 0; at < model.features.size(); ++at) {
    if (model.features[at] < x.columns)
      std::copy_n(&model.weights[at * outputs], outputs, &weights[model.features[at] * outputs]);
  }
  context.threads.run(
      [&] { compute_margins(model, {x.rows, x.columns, x.offsets, x.indices, x.values, x.type}, weights, out); });
  if (kind == Prediction::expected) predict_in_place(model.loss, outputs, out);
}

}  // namespace sparsefit
