#include "experiment/training/training.hpp"

#include <fmt/format.h>

#include "analysis/scoring/id_shift.hpp"
#include "analysis/scoring/validation_set.hpp"
#include "base/error.hpp"
#include "base/text.hpp"
#include "config/layers.hpp"
#include "config/option_values.hpp"
#include "experiment/training/checkpointing.hpp"
#include "experiment/training/loss_choice.hpp"
#include "experiment/training/table_setup.hpp"
#include "io/model/model_file.hpp"
#include "runtime/cluster.hpp"

namespace sparsefit {
namespace {

double defined_value(const Metric& metric, const std::string& data_name) {
  if (!metric.value) {
    throw InputError(fmt::format("{}: {} needs exactly two classes, both present. Choose another --metric.", data_name,
                                 metric.name));
  }
  return *metric.value;
}

void warn_of_dropped_weights(const Model& model, const Dataset& data, const std::string& path, Observer& observer) {
  const auto dropped =
      std::ranges::count_if(model.features, [&](std::uint64_t id) { return !data.features.column_of(id); });
  if (dropped == 0) return;
  observer.warn(fmt::format(
      "{}: the new model has no weight for {} of this one, which {} lacks. To keep them, pass it as --prior.",
      printable(path), counted(static_cast<std::uint64_t>(dropped), "feature"), data.name));
}

Model read_start(const std::string& path, const Trainer& trainer, const TrainingData& data, Observer& observer) {
  Model model = read_model(path);
  align_features(model, path, data.encoding);
  if (const std::string why = why_unlike(model, trainer.shape()); !why.empty())
    throw InputError(fmt::format("{}: {}. Leave out --init.", printable(path), why));
  warn_of_shifted_ids(model.trained_ids, data.train.features.id_range(), data.train.name, observer);
  return model;
}

}  // namespace

std::string describe_training(const Settings& settings, const FitSummary& fit, IdRange ids,
                              const TermEffects& effects) {
  Json training{{"solver", fit.solver},
                {"status", name_of(fit.status)},
                {"objective", fit.objective},
                {"gap", fit.gap},
                {"certified", fit.certified}};
  if (!ids.empty()) training["feature_ids"] = Json::array({id_to_json(ids.first), id_to_json(ids.last)});
  training.update(settings_to_json(settings, Kept::in_model));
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

Demands demands_of(const Settings& settings, std::size_t ranks) {
  Demands demands(fit_options(settings), ranks);
  demands.has_limits = demands.has_limits || !settings.limits.empty();
  return demands;
}

void check_solver(const Context& context, const Settings& settings) {
  if (!settings.takes_loss_of_prior())
    check_suitable(solver_named(settings.solver), demands_of(settings, context.cluster.size()));
  warn_of_ignored_options(settings, {&settings.solver, 1}, context.observer);
}

void warn_of_ignored_options(const Settings& settings, std::span<const std::string> solvers, Observer& observer) {
  for (const OptionSpec& option : option_table()) {
    if (!settings.given.contains(option.key)) continue;
    if (std::ranges::none_of(solvers, [&](const std::string& solver) { return option.is_used_by(solver); })) {
      observer.warn(fmt::format("{} is ignored by --solver {}{}", option.flag(), listed(solvers),
                                option.is_used_by("adam") ? "; only adam uses it" : ""));
    } else if (!settings.has_validation() &&
               (option.key == "patience" || option.key == "metric" || option.key == "split") &&
               value_of(option, settings) != value_of(option, {})) {
      observer.warn(option.flag() + " is ignored without " + (option.key == "split" ? "--holdout" : "--validation"));
    }
  }
}

Training train_model(const Context& context, const TrainingData& data, const Settings& settings) {
  const Stopwatch clock;
  Cluster& cluster = context.cluster;
  const FitOptions options = data.options(settings);
  const auto trainer = make_trainer(context, data.train, options);
  FitHooks hooks;
  std::optional<ValidationSet> validation;
  if (data.validation) validation.emplace(*data.validation, trainer->shape(), data.held_out);
  if (settings.has_validation()) {
    // Only the first rank holds the validation data.
    hooks.score = [&](const Model& model) {
      if (!validation) return cluster.total(0);
      return cluster.total(defined_value(validation->score(model)[settings.chosen_metric()], data.validation->name));
    };
    hooks.higher_score_is_better = higher_is_better(settings.chosen_metric());
  }
  std::optional<Model> start;
  if (!settings.init.empty()) hooks.start = &start.emplace(read_start(settings.init, *trainer, data, context.observer));
  if (start && settings.prior.empty()) warn_of_dropped_weights(*start, data.train, settings.init, context.observer);
  std::optional<FileCheckpoints> checkpoints;
  if (!settings.checkpoint.empty())
    hooks.checkpoints = &checkpoints.emplace(context, data, trainer->parameter_count(), settings);
  Training training;
  training.loss = describe_loss(settings, data.train);
  const std::uint64_t bytes_before = cluster.bytes_exchanged();
  Fit fit = trainer->fit(options, hooks);
  training.ranks = cluster.size();
  training.bytes_exchanged = cluster.bytes_exchanged() - bytes_before;
  training.model = std::move(fit.model);
  training.model.encoding = data.encoding;
  training.fit = std::move(static_cast<FitSummary&>(fit));
  if (data.encoding) training.effects = TermEffects::of(training.model, data.train);
  training.left_out = data.left_out;
  training.model.training = describe_training(settings, training.fit, training.model.trained_ids, training.effects);
  training.fit_seconds = clock.seconds();
  if (!validation) return training;
  if (const auto error = failure_of([&] { training.validation = validation->score(training.model); }))
    context.observer.warn(*error + " The model has no validation scores.");
  return training;
}

void save_training(Training& training, OutputFile& file, const std::string& path, Observer& observer) {
  const Stopwatch clock;
  if (!training.fit.succeeded()) file.keep_older();
  save_model(training.model, file, path);
  training.write_seconds = clock.seconds();
  if (file.older().empty()) return;
  observer.warn(fmt::format("the fit's status is {}, so the older {} was kept as {}", name_of(training.fit.status),
                            printable(path), printable(file.older())));
}

}  // namespace sparsefit
