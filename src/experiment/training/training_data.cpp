#include "experiment/training/training_data.hpp"

#include <fmt/format.h>

#include "analysis/scoring/id_shift.hpp"
#include "analysis/search/folds.hpp"
#include "base/error.hpp"
#include "base/stopwatch.hpp"
#include "base/text.hpp"
#include "cells/cell_match.hpp"
#include "config/file_checks.hpp"
#include "config/setting_checks.hpp"
#include "config/table_options.hpp"
#include "experiment/training/label_doubts.hpp"
#include "experiment/training/loss_choice.hpp"
#include "experiment/training/option_effects.hpp"
#include "experiment/training/prior_roles.hpp"
#include "experiment/training/table_setup.hpp"
#include "experiment/training/training.hpp"
#include "fit/plan/plan.hpp"
#include "io/model/feature_rules.hpp"
#include "io/model/model_file.hpp"
#include "io/rows/dataset_reader.hpp"
#include "io/rows/row_numbers.hpp"
#include "io/stream/byte_source.hpp"
#include "runtime/memory_limit.hpp"

namespace sparsefit {
namespace {

void adopt_prior(Model prior, const std::string& path, TrainingData& data, Observer& observer) {
  align_features(prior, path, data.encoding);
  if (data.encoding && !prior.features.empty() && prior.features.end()[-1] > data.encoding->levels.size())
    throw InputError(fmt::format("{}: the prior has features that {} cannot name. Train on the table itself.",
                                 printable(path), data.train.name));
  warn_of_shifted_ids(prior.trained_ids, data.train.features.id_range(), data.train.name, observer);
  data.rules.prior = std::make_shared<Model>(std::move(prior));
}

void read_rules(const Settings& settings, TrainingData& data, Observer& observer) {
  data.rules.nonnegative = settings.nonnegative;
  const auto names = std::make_shared<const FeatureNames>(settings.feature_names, data.train.features.id_range(),
                                                          data.encoding.get(), observer);
  if (names->given()) data.train.name_of_feature = [names](std::uint64_t id) { return (*names)[id]; };
  if (settings.penalty_factors.empty() && settings.limits.empty() && settings.unpenalized.empty()) return;
  RuleReader reader(*names, data.train.features, data.rules, observer);
  if (!settings.penalty_factors.empty()) reader.read_factors(settings.penalty_factors);
  if (!settings.limits.empty()) reader.read_limits(settings.limits);
  for (const std::string& items : settings.unpenalized) reader.spare(split(items, ','));
}

void hold_out(const Settings& settings, TrainingData& data, Observer& observer) {
  data.held_out =
      choose_holdout(data.train, *settings.holdout, search_options(settings), settings.typed_loss(), observer);
  const Dataset& whole = data.validation.emplace(data.train);
  const auto kept = std::make_shared<std::pair<Buffer<double>, std::shared_ptr<const void>>>(
      Buffer<double>::in(whole.matrix.spill, whole.matrix.rows), whole.storage);
  for (std::size_t row = 0; row < whole.matrix.rows; ++row)
    kept->first[row] = data.held_out[row] == 0 ? whole.weight(row) : 0;
  data.train.weights = kept->first;
  data.train.storage = kept;
}

}  // namespace

ReadOptions read_options(const Settings& settings) {
  const RowStart single = settings.weighted ? RowStart::weighted_label : RowStart::label;
  const RowStart list = settings.weighted ? RowStart::weighted_labels : RowStart::labels;
  const RowStart labelled = settings.multilabel ? list : single;
  const RowStart unlabelled = settings.keep_blank_lines ? RowStart::nothing_even_if_blank : RowStart::nothing;
  const std::uint64_t memory = memory_limit(settings.memory);
  return {
      .start = settings.unlabeled ? unlabelled : labelled,
      .regression = settings.is_regression(),
      .verbatim = settings.verbatim,
      .memory = memory,
      .plan_storage = [memory](std::uint64_t bytes, std::uint64_t rows) { return plan_storage(bytes, rows, memory); },
      .table = {.dialect = dialect_of(settings)}};
}

TableReading plan_reading(const std::vector<std::string>& paths, const Settings& settings, const ReadOptions& options,
                          const Model* prior, Observer& observer) {
  check_readable(paths);
  check_effects(settings, kinds_to_learn(paths, settings, prior));
  TableReading reading;
  blaming_damage(paths, [&] { reading = learn_encoding(paths, settings, options, prior, observer); });
  return reading;
}

FitOptions TrainingData::options(const Settings& settings) const {
  FitOptions all = fit_options(settings);
  all.rules = rules;
  if (!encoding) return all;
  if (!settings.standardize) all.rules.standardized = encoding->ids_with_units();
  // A class that the user types may be any spelling of the table's.
  std::vector<std::string> classes;
  std::ranges::transform(train.label_set.distinct, std::back_inserter(classes), &Label::spelling);
  const auto respell = [&](std::string& label) {
    if (const auto known = label.empty() ? std::nullopt : find_spelling(classes, label)) label = classes[*known];
  };
  respell(all.positive_class);
  for (auto& entry : all.class_weights) respell(entry.first);
  return all;
}

void settle(Cluster& cluster, const TrainingData& data, Settings& settings) {
  if (!data.encoding) settings.standardize = settings.standardize.value_or(false);
  if (data.rules.prior) inherit_objective(*data.rules.prior, settings);
  choose_loss(cluster, data.train, data.encoding.get(), settings);
  if (settings.no_offsets && (data.train.has_offsets || !data.rules.prior))
    throw UsageError("--no-offsets is for a prior with offsets, and rows without any. Leave it out.");
  if (settings.loss_reason.empty()) return;
  try {
    check_objective(settings);
    check_suitable(solver_named(settings.solver), demands_of(settings, cluster.size()));
  } catch (const UsageError& error) {
    throw UsageError(
        fmt::format("{} Without --loss, the loss is {}, since {}.", error.what(), settings.loss, settings.loss_reason));
  }
}

TrainingData read_training_data(const Context& context, Settings& settings, bool keeps_spellings) {
  const Stopwatch clock;
  Observer& observer = context.observer;
  check_readable(settings.data);
  for (const FileUse& input : files_read(settings)) check_readable({input.path});
  std::optional<Model> prior;
  if (!settings.prior.empty()) {
    inherit_objective(prior.emplace(read_model(settings.prior)), settings);
    check_new_duties(*prior, settings);
  }
  TrainingData data;
  ReadOptions options = read_options(settings);
  options.regression = options.regression && !keeps_spellings;
  ReadOptions shared = options;
  shared.cluster = &context.cluster;
  if (settings.holdout && shared.is_shared())
    throw UsageError("--holdout needs all rows in one process. Split the file, and pass --validation.");
  shared.table = plan_reading(settings.data, settings, shared, prior ? &*prior : nullptr, observer);
  options.table.encoding = data.encoding = shared.table.encoding;
  options.table.classes = shared.table.classes;
  options.table.exposure_power = shared.table.exposure_power;
  data.left_out = shared.table.left_out;
  data.train = read_dataset(settings.data, shared, observer);
  if (!settings.row_weights.empty()) apply_row_weights(settings.row_weights, data.train);
  if (!settings.offsets.empty()) apply_offsets(settings.offsets, data.train);
  if (!settings.validation.empty() && context.cluster.leads()) {
    data.validation = read_dataset(settings.validation, options, observer);
    if (!settings.validation_offsets.empty()) apply_offsets(settings.validation_offsets, *data.validation);
  }
  if (prior) check_roles_are_filled(context.cluster, *prior, settings, data.train);
  if (prior) adopt_prior(std::move(*prior), settings.prior, data, observer);
  read_rules(settings, data, observer);
  data.read_seconds = clock.seconds();
  const SparseView& matrix = data.train.matrix;
  observer.note(fmt::format("read {}, {} and {} in {:.3g} s", counted(data.train.total_rows, "row"),
                            counted(matrix.columns, "feature"), counted(data.train.total_nonzeros, "non-zero"),
                            data.read_seconds));
  if (data.train.total_rows > 0 && matrix.columns == 0)
    observer.warn("no row has a feature; only an intercept can be fitted");
  settle(context.cluster, data, settings);
  if (!settings.loss_reason.empty())
    observer.note(fmt::format("loss: {}, since {}", describe_loss(settings, data.train), settings.loss_reason));
  if (!settings.is_regression()) warn_of_doubtful_classes(context, data.train);
  if (data.validation && !data.encoding)
    warn_of_shifted_ids(data.train.features.id_range(), data.validation->features.id_range(), data.validation->name,
                        observer);
  if (settings.holdout) hold_out(settings, data, observer);
  return data;
}

}  // namespace sparsefit
