#include "api/reading/training_data.hpp"

#include <fmt/format.h>

#include "analysis/scoring/id_shift.hpp"
#include "analysis/search/folds.hpp"
#include "api/argument_checks.hpp"
#include "api/labels/shares.hpp"
#include "api/reading/earlier_models.hpp"
#include "api/reading/table_setup.hpp"
#include "base/error.hpp"
#include "base/stopwatch.hpp"
#include "base/text.hpp"
#include "cells/cell_match.hpp"
#include "inference/restated/restated_fit.hpp"
#include "io/frames/frame_source.hpp"
#include "io/model/feature_rules.hpp"
#include "io/rows/dataset_reader.hpp"
#include "io/rows/row_numbers.hpp"

namespace sparsefit {
namespace {

void adopt_prior(std::shared_ptr<const Model> prior, TrainingData& data, Observer& observer) {
  prior = aligned(std::move(prior), data.encoding);
  if (data.encoding && !prior->features.empty() && prior->features.end()[-1] > data.encoding->levels.size())
    throw InputError(fmt::format("{}: the prior has features that {} cannot name. Train on the table itself.",
                                 prior->name, data.train.name));
  warn_of_shifted_ids(prior->trained_ids, data.train.features.id_range(), data.train.name, observer);
  data.rules.prior = std::move(prior);
}

void read_rules(const DataOptions& options, TrainingData& data, Observer& observer) {
  data.rules.nonnegative = options.nonnegative;
  const auto names = std::make_shared<const FeatureNames>(options.feature_names, data.train.features.id_range(),
                                                          data.encoding.get(), observer);
  if (names->given()) data.train.name_of_feature = [names](std::uint64_t id) { return (*names)[id]; };
  if (options.penalty_factors.empty() && options.limits.empty() && options.unpenalized.empty()) return;
  RuleReader reader(*names, data.train.features, data.rules, observer);
  if (!options.penalty_factors.empty()) reader.read_factors(options.penalty_factors);
  if (!options.limits.empty()) reader.read_limits(options.limits);
  for (const std::string& items : options.unpenalized) reader.spare(split(items, ','));
}

void read_rows(const Context& context, const std::vector<std::string>& paths, const DataOptions& options,
               const ReadOptions& shared, TrainingData& data) {
  const TableReading& table = shared.table;
  data.encoding = table.encoding;
  data.exposure_power = table.exposure_power;
  data.left_out = table.left_out;
  data.train = read_dataset(options.frame ? std::vector{options.frame->name} : paths, shared, context.observer);
  if (!options.row_weights.empty()) apply_row_weights(options.row_weights, data.train);
  if (!options.offsets.empty()) apply_offsets(options.offsets, data.train);
  recognise_shares(context.cluster, options, data);
  data.has_validation = !options.validation.empty();
  if (!data.has_validation || !context.cluster.leads()) return;
  ReadOptions whole = read_options(options);
  whole.table = {.encoding = table.encoding,
                 .dialect = options.dialect,
                 .classes = table.classes,
                 .exposure_power = table.exposure_power};
  data.validation = read_dataset(options.validation, whole, context.observer);
  if (!options.validation_offsets.empty()) apply_offsets(options.validation_offsets, *data.validation);
}

}  // namespace

FitOptions TrainingData::complete(FitOptions options) const {
  FeatureRules& all = options.rules;
  if (all.prior && (encoding || rules.prior))
    throw UsageError("these rows take their prior when they are read. Set DataOptions::prior.");
  if (rules.prior) all.prior = rules.prior;
  all.factors.insert(all.factors.begin(), rules.factors.begin(), rules.factors.end());
  all.limits.insert(all.limits.begin(), rules.limits.begin(), rules.limits.end());
  all.nonnegative = all.nonnegative || rules.nonnegative;
  if (!encoding) return options;
  options.shapes.table = encoding;
  if (!encoding->duties[kTrials].empty() && !traits_of(options.loss).gives_probabilities)
    throw UsageError(
        fmt::format("‹trials_column› needs ‹loss› logistic, but the loss is {}. For counts over a time or an area, use "
                    "‹exposure_column›.",
                    traits_of(options.loss).name));
  if (exposure_power != exposure_power_of(options.loss, *encoding))
    throw UsageError(
        "the rows were weighed by their exposure for another loss. Read them with this one in DataOptions::loss.");
  if (options.standardizes_numbers && !options.standardize)
    std::ranges::copy(encoding->ids_with_units(), std::back_inserter(all.standardized));
  std::vector<std::string> classes;
  std::ranges::transform(train.label_set.distinct, std::back_inserter(classes), &Label::spelling);
  const auto respell = [&](std::string& label) {
    if (const auto known = label.empty() ? std::nullopt : find_spelling(classes, label)) label = classes[*known];
  };
  respell(options.positive_class);
  for (auto& entry : options.class_weights) respell(entry.first);
  return options;
}

TrainingData read_data(const Context& context, const std::vector<std::string>& paths, const DataOptions& options) {
  const Stopwatch clock;
  Observer& observer = context.observer;
  check_data_options(paths, options);
  if (options.unlabeled) throw UsageError("rows to learn from need their labels. Leave out ‹unlabeled›.");
  if (options.prior) check_new_duties(*options.prior, options.table);
  TrainingData data;
  context.threads.run([&] {
    read_rows(context, paths, options, plan_reading(paths, options, observer, &context.cluster), data);
    if (options.prior) {
      check_roles_are_filled(context.cluster, options, data.train);
      adopt_prior(options.prior, data, observer);
    }
    read_rules(options, data, observer);
  });
  data.read_seconds = clock.seconds();
  const Dataset& train = data.train;
  observer.note(fmt::format("read {}, {} and {} in {:.3g} s", counted(train.total_rows, "row"),
                            counted(train.matrix.columns, "feature"), counted(train.total_nonzeros, "non-zero"),
                            data.read_seconds));
  if (train.total_rows > 0 && train.matrix.columns == 0)
    observer.warn("no row has a feature; only an intercept can be fitted");
  if (options.no_offsets && (train.has_offsets || !options.prior))
    throw UsageError("‹no_offsets› is for a prior with offsets, and rows without any. Leave it out.");
  if (data.validation && !data.encoding)
    warn_of_shifted_ids(train.features.id_range(), data.validation->features.id_range(), data.validation->name,
                        observer);
  return data;
}

TrainingData read_data_for(const Context& context, const Model& model, const std::vector<std::string>& paths,
                           DataOptions options) {
  const Stopwatch clock;
  check_data_options(paths, options);
  options.loss = model.loss;
  options.takes_shares = traits_of(model.loss).has_shares;
  ReadOptions reading = reading_for(model, options);
  std::shared_ptr<const Encoding>& encoding = reading.table.encoding;
  encoding = plain_encoding(encoding);
  reading.table.reads_groups = true;
  if (const std::string& groups = options.table.group_column;
      encoding && !groups.empty() && groups != encoding->duties[kGroup]) {
    const auto regrouped = std::make_shared<Encoding>(*encoding);
    regrouped->duties[kGroup] = groups;
    regrouped->duty_formats[kGroup] = {};
    encoding = regrouped;
  }
  TrainingData data;
  context.threads.run([&] {
    read_rows(context, paths, options, reading, data);
    if (options.prior) adopt_prior(options.prior, data, context.observer);
    read_rules(options, data, context.observer);
  });
  data.read_seconds = clock.seconds();
  return data;
}

void hold_out(const Context& context, TrainingData& data, double share, const Loss& loss, const SplitOptions& split) {
  if (!(share > 0 && share < 1) || data.has_validation)
    throw UsageError("hold out a share above 0 and below 1, of rows that have no validation data yet.");
  context.threads.run([&] { data.held_out = choose_holdout(data.train, share, split, loss, context.observer); });
  data.has_validation = true;
  const Dataset& whole = data.validation.emplace(data.train);
  const auto kept = std::make_shared<std::pair<Buffer<double>, std::shared_ptr<const void>>>(
      Buffer<double>::in(whole.matrix.spill, whole.matrix.rows), whole.storage);
  for (std::size_t row = 0; row < whole.matrix.rows; ++row)
    kept->first[row] = data.held_out[row] == 0 ? whole.weight(row) : 0;
  data.train.weights = kept->first;
  data.train.storage = kept;
}

}  // namespace sparsefit
