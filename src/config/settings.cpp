#include "config/settings.hpp"

#include "config/class_weights.hpp"
#include "runtime/memory_limit.hpp"

namespace sparsefit {

FitOptions fit_options(const Settings& settings) {
  FitOptions options;
  options.loss = settings.typed_loss();
  for (const std::optional<double>& parameter : {settings.power, settings.delta, settings.quantile}) {
    if (parameter) options.loss = with_parameter(options.loss, *parameter);
  }
  if (settings.multiclass != "auto")
    options.multiclass = settings.multiclass == "ovr" ? Multiclass::one_against_rest : Multiclass::softmax;
  options.rules.nonnegative = settings.nonnegative;
  options.penalty = settings.penalty();
  options.penalty.is_scaled = !settings.given.contains("C");
  options.scales_delta = !settings.delta;
  options.intercept = settings.intercept;
  options.standardize = settings.standardize.value_or(false);
  options.standardizes_numbers = !settings.standardize;
  options.balances_classes = settings.class_weight == "balanced";
  if (!options.balances_classes) options.class_weights = parse_class_weights(settings.class_weight);
  options.positive_class = settings.positive_class;
  options.solver = solver_named(settings.solver);
  if (settings.device != "auto") options.device = settings.device == "cuda" ? Device::cuda : Device::cpu;
  options.tol = settings.tol;
  options.max_iterations = settings.max_iterations;
  options.max_seconds = settings.max_seconds;
  options.seed = settings.seed;
  if (!settings.memory.empty()) options.memory = memory_limit(settings.memory);
  options.adam = settings;
  options.adam.decays_linearly = settings.schedule == "linear";
  if (settings.backward_name != "auto")
    options.adam.backward = settings.backward_name == "scan" ? BackwardStrategy::scan : BackwardStrategy::sort;
  return options;
}

SearchOptions search_options(const Settings& settings) {
  SearchOptions options;
  constexpr std::array kSplits{"auto", "random", "group", "time"};
  options.split = static_cast<Split>(std::ranges::find(kSplits, settings.split) - kSplits.begin());
  if (settings.given.contains("folds")) options.folds = static_cast<std::size_t>(settings.folds);
  options.fold_file = settings.fold_file;
  options.seed = settings.split_seed.value_or(settings.seed);
  for (const PenaltyKey key : {PenaltyKey::c, PenaltyKey::l1, PenaltyKey::l2}) {
    if (settings.search == name_of(key)) options.search = key;
  }
  options.values = settings.values;
  options.points = static_cast<std::size_t>(settings.points);
  options.l1_ratios = settings.l1_ratios;
  if (settings.metric != "auto") options.metric = settings.metric;
  options.takes_one_standard_error = settings.rule == "1se";
  options.binds_folds = settings.given.contains("tol");
  return options;
}

}  // namespace sparsefit
