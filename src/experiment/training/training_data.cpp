#include "experiment/training/training_data.hpp"

#include <fmt/format.h>

#include "base/stopwatch.hpp"
#include "base/text.hpp"
#include "experiment/scoring/id_shift.hpp"
#include "experiment/training/label_doubts.hpp"
#include "fit/plan/plan.hpp"
#include "io/model/feature_rules.hpp"
#include "io/model/model_file.hpp"
#include "io/rows/dataset_reader.hpp"
#include "io/rows/row_numbers.hpp"
#include "io/stream/byte_source.hpp"
#include "runtime/memory_limit.hpp"

namespace sparsefit {
namespace {

FeatureRules read_rules(const Settings& settings, const Dataset& data, Observer& observer) {
  FeatureRules rules{.nonnegative = settings.nonnegative};
  if (!settings.prior.empty()) {
    rules.prior = std::make_shared<Model>(read_model(settings.prior));
    warn_of_shifted_ids(rules.prior->trained_ids, data.features.id_range(), data.name, observer);
    if (rules.prior->has_offsets && !data.has_offsets)
      observer.warn("the prior was trained with offsets, but this fit has none");
  }
  const FeatureNames names(settings.feature_names, data.features.id_range(), observer);
  RuleReader reader(names, data.features, rules, observer);
  if (!settings.penalty_factors.empty()) reader.read_factors(settings.penalty_factors);
  if (!settings.limits.empty()) reader.read_limits(settings.limits);
  for (const std::string& items : settings.unpenalized) reader.spare(split(items, ','));
  return rules;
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
      .memory = memory,
      .plan_storage = [memory](std::uint64_t bytes, std::uint64_t rows) { return plan_storage(bytes, rows, memory); }};
}

TrainingData read_training_data(const Context& context, const Settings& settings, bool keeps_spellings) {
  const Stopwatch clock;
  Observer& observer = context.observer;
  check_readable(settings.data);
  for (const std::string& path : input_paths(settings)) check_readable({path});
  for (const std::string& path : {settings.init, settings.prior}) {
    if (!path.empty()) check_readable({path});
  }
  TrainingData data;
  ReadOptions options = read_options(settings);
  options.regression = options.regression && !keeps_spellings;
  ReadOptions shared = options;
  shared.cluster = &context.cluster;
  data.train = read_dataset(settings.data, shared, observer);
  if (!settings.row_weights.empty()) apply_row_weights(settings.row_weights, data.train);
  if (!settings.offsets.empty()) apply_offsets(settings.offsets, data.train);
  if (!settings.validation.empty() && context.cluster.leads()) {
    data.validation = read_dataset(settings.validation, options, observer);
    if (!settings.validation_offsets.empty()) apply_offsets(settings.validation_offsets, *data.validation);
  }
  data.rules = read_rules(settings, data.train, observer);
  data.read_seconds = clock.seconds();
  const SparseView& matrix = data.train.matrix;
  observer.note(fmt::format("read {}, {} and {} in {:.3g} s", counted(data.train.total_rows, "row"),
                            counted(matrix.columns, "feature"), counted(data.train.total_nonzeros, "non-zero"),
                            data.read_seconds));
  if (data.train.total_rows > 0 && matrix.columns == 0)
    observer.warn("no row has a feature; only an intercept can be fitted");
  warn_of_doubtful_classes(context, data.train, fit_options(settings));
  if (data.validation)
    warn_of_shifted_ids(data.train.features.id_range(), data.validation->features.id_range(), data.validation->name,
                        observer);
  return data;
}

std::vector<std::string> input_paths(const Settings& settings) {
  std::vector<std::string> paths = settings.data;
  paths.insert(paths.end(), settings.validation.begin(), settings.validation.end());
  for (const std::string& path : {settings.row_weights, settings.config, settings.offsets, settings.validation_offsets,
                                  settings.penalty_factors, settings.limits, settings.feature_names}) {
    if (!path.empty()) paths.push_back(path);
  }
  return paths;
}

}  // namespace sparsefit
