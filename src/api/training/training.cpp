#include "api/training/training.hpp"

#include <fmt/format.h>

#include "additive/additive_trainer.hpp"
#include "analysis/scoring/id_shift.hpp"
#include "analysis/scoring/validation_set.hpp"
#include "api/argument_checks.hpp"
#include "api/reading/earlier_models.hpp"
#include "api/training/checkpointing.hpp"
#include "base/text.hpp"
#include "inference/intervals/kept_covariance.hpp"
#include "io/model/training_record.hpp"

namespace sparsefit {
namespace {

double defined_value(const Metric& metric, const std::string& data_name) {
  if (!metric.value) {
    throw InputError(fmt::format("{}: {} needs exactly two classes, both present. Choose another ‹metric›.", data_name,
                                 metric.name));
  }
  return *metric.value;
}

void check_start(const Model& start, const Model& shape, const TrainingData& data, Observer& observer) {
  if (const std::string why = why_unlike(start, shape); !why.empty())
    throw InputError(fmt::format("{}: {}. Leave out ‹init›.", start.name, why));
  const FeatureSet& features = data.train.features;
  warn_of_shifted_ids(start.trained_ids, features.id_range(), data.train.name, observer);
  const auto dropped = std::ranges::count_if(start.features, [&](std::uint64_t id) { return !features.column_of(id); });
  if (dropped == 0 || data.rules.prior) return;
  observer.warn(fmt::format(
      "{}: the new model has no weight for {} of this one, which {} lacks. To keep them, pass it as ‹prior›.",
      start.name, counted(static_cast<std::uint64_t>(dropped), "feature"), data.train.name));
}

/// Learnt penalties come with a covariance already.
void settle_covariance(const Context& context, const TrainingData& data, const FitOptions& options,
                       std::optional<bool> is_wanted, Training& training) {
  Model& model = training.model;
  if (is_wanted == false || training.status != Status::converged || context.cluster.size() > 1 ||
      (!is_wanted && !data.encoding)) {
    model.covariance = nullptr;
  } else if (!options.learns_penalties || is_wanted) {
    const FittedRows rows{data.train, options, data.fitted_rows(), data.exposure_power != 0};
    FitErrors errors;
    const auto error = failure_of([&] { errors = errors_of_fit(context, model, rows, is_wanted.has_value()); });
    model.covariance = errors.covariance;
    if (!options.learns_penalties) training.penalties = std::move(errors.terms);
    if (error && is_wanted) context.observer.warn(*error);
  }
  if (is_wanted == true && !model.covariance)
    context.observer.warn(
        "the model keeps no covariance. That needs one converged fit in one process, of a regression or two classes, "
        "with a likelihood as its loss and without an L1 penalty.");
}

Training train(const Context& context, const TrainingData& data, const FitOptions& options,
               const TrainingOptions& extras) {
  const Stopwatch clock;
  Cluster& cluster = context.cluster;
  const auto trainer = make_additive_trainer(context, data.train, options);
  FitHooks hooks;
  std::optional<ValidationSet> validation;
  if (data.validation) validation.emplace(*data.validation, trainer->shape(), data.held_out);
  const std::string metric = checked_metric(extras.metric, options.loss, data.train);
  if (data.has_validation) {
    hooks.score = [&](const Model& model) {
      return cluster.total(validation ? defined_value(validation->score(model)[metric], data.validation->name) : 0);
    };
    hooks.higher_score_is_better = higher_is_better(metric);
  }
  const auto start = extras.start ? aligned(extras.start, data.encoding) : nullptr;
  if (start) check_start(*start, trainer->shape(), data, context.observer);
  hooks.start = start.get();
  std::optional<FileCheckpoints> checkpoints;
  if (extras.checkpoint)
    hooks.checkpoints = &checkpoints.emplace(context, data, options, trainer->parameter_count(), *extras.checkpoint);
  const std::uint64_t bytes_before = cluster.bytes_exchanged();
  Training training;
  static_cast<Fit&>(training) = trainer->fit(options, hooks);
  training.ranks = cluster.size();
  training.bytes_exchanged = cluster.bytes_exchanged() - bytes_before;
  if (!training.model.encoding) training.model.encoding = data.encoding;
  if (data.encoding) training.effects = TermEffects::of(training.model, data.train);
  training.model.training = describe_training(training, extras.record, training.effects, data.fitted_rows());
  settle_covariance(context, data, options, extras.keeps_covariance, training);
  record_means(MarginMeans::of(cluster, training.model, data.train), training.model);
  training.seconds = clock.seconds();
  if (!validation) return training;
  if (const auto error =
          failure_of([&] { training.validation = validation->score(training.model, data.exposure_power); }))
    context.observer.warn(*error + " The model has no validation scores.");
  return training;
}

}  // namespace

Training fit(const Context& context, const TrainingData& data, const FitOptions& options,
             const TrainingOptions& extras) {
  const FitOptions complete = data.complete(options);
  check_options(complete);
  if (extras.start) check_model(*extras.start);
  if (options.learns_penalties && (extras.start || extras.checkpoint))
    throw UsageError("penalties are learnt from nothing, and in one go. Leave out ‹init› and ‹checkpoint›.");
  Training training;
  context.threads.run([&] { training = train(context, data, complete, extras); });
  return training;
}

}  // namespace sparsefit
