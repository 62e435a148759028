#include "config/steps.hpp"

#include <fmt/format.h>

#include "api/labels/label_doubts.hpp"
#include "config/checks/file_checks.hpp"
#include "config/checks/option_effects.hpp"
#include "config/checks/setting_checks.hpp"
#include "config/layers.hpp"
#include "io/stream/byte_source.hpp"

namespace sparsefit {
namespace {

/// An update means what its prior meant, so that fills what the settings leave open.
void inherit_objective(const Model& prior, Settings& settings) {
  const LossTraits loss = traits_of(prior.loss);
  if (settings.loss == "auto") {
    settings.loss = loss.name;
    settings.loss_reason = "that is the prior's";
  }
  for (const auto& [key, value] : {std::pair("power", &settings.power),
                                   {"delta", &settings.delta},
                                   {"quantile", &settings.quantile},
                                   {"theta", &settings.theta}}) {
    if (settings.loss == loss.name && loss.parameter == key && !*value) *value = loss.parameter_value;
  }
  if (settings.is_regression()) return;
  if (prior.scheme == Scheme::multilabel) settings.reading.multilabel = true;
  if (prior.scheme == Scheme::one_against_rest && settings.multiclass == "auto" &&
      traits_of(settings.typed_loss()).gives_probabilities)
    settings.multiclass = "ovr";
  if (prior.has_two_classes() && prior.positive_class == 0 && settings.fitting.positive_class.empty())
    settings.fitting.positive_class = prior.classes[0];
}

/// Limits and the tolerance may change on resuming. So may the epochs, unless the learning rate depends on them.
Json binding_options(const Settings& settings) {
  Json options = settings_to_json(settings, Kept::in_model);
  options["solver"] = settings.solver;
  options.erase("tol");
  if (settings.schedule == "constant") options.erase("epochs");
  // Stored checkpoints record the defaults of Huber's and the quantile loss as these numbers.
  if (!settings.fitting.penalty.is_direct()) options["C"] = settings.fitting.penalty.c;
  if (settings.delta == 1) options.erase("delta");
  return options;
}

/// By key, not as text: a later release may order the options differently, or have more of them.
std::vector<std::string> changed_options(const Settings& settings, const std::string& stored) {
  Json then = try_parse_json(stored);
  if (then.is_object() && then.value("delta", Json()) == 1) then.erase("delta");
  const Json now = binding_options(settings);
  const Json defaults = binding_options({});
  std::vector<std::string> changed;
  for (const auto& [key, value] : now.items()) {
    const bool is_new = then.is_object() && !then.contains(key) && defaults.value(key, Json()) == value;
    if (!is_new && (!then.contains(key) || then[key] != value)) changed.push_back(key);
  }
  for (const auto& option : then.items()) {
    if (!now.contains(option.key())) changed.push_back(option.key());
  }
  return changed;
}

/// Takes what the model's record says of its objective.
void adopt_record(const Model& model, Settings& settings) {
  const Json record = parse_json(model.training);
  Json kept = Json::object();
  for (const char* key : {"C", "l1_ratio", "l1", "l2", "intercept", "standardize", "unpenalized", "nonnegative",
                          "class_weight", "theta", "auto", "learn_penalties", "seed"}) {
    if (record.contains(key)) kept[key] = record[key];
  }
  if (const auto error = failure_of([&] { apply_flags(kept, settings); }))
    throw InputError(fmt::format("{}: its \"training\" is damaged. {}", model.name, *error));
  settings.loss = traits_of(model.loss).name;
}

}  // namespace

void settle(const Context& context, const TrainingData& data, Settings& settings) {
  if (!data.encoding) settings.standardize = settings.standardize.value_or(false);
  if (data.rules.prior) inherit_objective(*data.rules.prior, settings);
  if (settings.loss == "auto") {
    const LossChoice choice = choose_loss(context, data, settings.reading.table, fit_options(settings).multiclass);
    settings.loss = traits_of(choice.loss).name;
    settings.loss_reason = choice.reason;
  } else {
    check_loss(context, data, settings.reading.table, fit_options(settings));
  }
  if (settings.loss_reason.empty()) return;
  try {
    check_objective(settings);
    check_suitable(solver_named(settings.solver), demands_of(settings, context.cluster.size()));
  } catch (const UsageError& error) {
    throw UsageError(
        fmt::format("{} Without ‹loss›, the loss is {}, since {}.", error.what(), settings.loss, settings.loss_reason));
  }
}

TrainingData read_training_data(const Context& context, Settings& settings, bool keeps_classes) {
  check_readable(settings.data);
  for (const FileUse& input : files_read(settings)) check_readable({input.path});
  const auto prior = settings.prior.empty() ? nullptr : std::make_shared<const Model>(load(settings.prior));
  if (prior) inherit_objective(*prior, settings);
  if (settings.holdout && context.cluster.size() > 1)
    throw UsageError("‹holdout› needs all rows in one process. Split the file, and pass ‹validation›.");
  DataOptions options = options_to_learn(settings.data, settings, prior);
  options.keeps_classes = keeps_classes;
  TrainingData data = read_data(context, settings.data, options);
  settle(context, data, settings);
  if (!settings.loss_reason.empty()) {
    context.observer.note(
        fmt::format("loss: {}, since {}", describe_loss(settings.typed_loss(), data.train), settings.loss_reason));
  }
  if (!settings.is_regression()) warn_of_doubtful_classes(context, data.train);
  if (settings.holdout) hold_out(context, data, *settings.holdout, settings.typed_loss(), search_options(settings));
  return data;
}

Training train_model(const Context& context, const TrainingData& data, const Settings& settings) {
  TrainingOptions extras{.metric = search_options(settings).metric,
                         .record = model_record(settings),
                         .keeps_covariance = settings.keeps_covariance};
  if (!settings.init.empty()) extras.start = std::make_shared<const Model>(load(settings.init));
  if (!settings.checkpoint.empty()) {
    extras.checkpoint = {settings.checkpoint, settings.resume, dump_json(binding_options(settings)),
                         std::bind_front(changed_options, settings)};
  }
  return fit(context, data, fit_options(settings), extras);
}

Summary summarise_model(const Context& context, const Model& model, const std::vector<std::string>& paths,
                        DataOptions options, Settings settings) {
  for (const FileUse& input : files_read(settings)) check_readable({input.path});
  adopt_record(model, settings);
  options.unpenalized = settings.reading.unpenalized;
  if (!settings.prior.empty()) options.prior = std::make_shared<const Model>(load(settings.prior));
  SummaryOptions how{
      {{}, settings.bases, settings.confidence}, fit_options(settings), settings.holdout, search_options(settings)};
  if (const auto* kind = std::ranges::find(kErrorKindNames, settings.errors); kind != kErrorKindNames.end())
    how.errors = static_cast<ErrorKind>(kind - kErrorKindNames.begin());
  return summarise(context, model, paths, options, how);
}

}  // namespace sparsefit
