#include "api/argument_checks.hpp"

#include <fmt/format.h>
#include <fmt/ranges.h>

#include <cmath>

#include "analysis/scoring/metrics.hpp"
#include "analysis/search/penalty_path.hpp"
#include "base/error.hpp"
#include "fit/plan/catalogue.hpp"
#include "io/stream/byte_source.hpp"

namespace sparsefit {
namespace {

void require(bool holds, std::string_view rule) {
  if (!holds) throw UsageError(fmt::format("the options are not valid: {}.", rule));
}

}  // namespace

void check_options(const FitOptions& options) {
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
  require(options.shapes.pairs >= 0 && options.shapes.pairs <= kMostPairs,
          fmt::format("pairs must be from 0 to {}", kMostPairs));
  if (options.rules.prior) check_model(*options.rules.prior);
  check_suitable(options.solver, Demands(options));
}

void check_search_options(FitOptions options, const SearchOptions& search, bool has_validation) {
  const std::size_t folds = search.folds.value_or(2);
  require(folds >= 1 && folds <= INT16_MAX && search.points >= 2,
          "a search needs 1 to 32,767 folds, and 2 points or more");
  require(!search.scores_validation() || has_validation, "one fold needs validation data");
  require(std::ranges::all_of(search.values, [](double value) { return value > 0 && std::isfinite(value); }),
          "the values must be above 0");
  PenaltyPath path{options.penalty, search.key_for(options.penalty), {}};
  require(path.key == PenaltyKey::c ? !path.base.is_direct() : search.l1_ratios.empty(),
          "C and l1_ratios do not go with l1 and l2");
  for (const double ratio : search.l1_ratios.empty() ? std::vector{path.base.l1_ratio} : search.l1_ratios) {
    path.base.l1_ratio = ratio;
    options.penalty = path.penalty_at(1);
    check_options(options);
  }
}

std::string checked_metric(const std::string& metric, const Loss& loss, const Dataset& data) {
  const std::vector<std::string_view> metrics = metrics_for(loss, data.is_multilabel());
  require(metric.empty() || std::ranges::count(metrics, metric) > 0,
          fmt::format("the metric must be one of {}", fmt::join(metrics, ", ")));
  return metric.empty() ? std::string(metrics[0]) : metric;
}

void check_model(const Model& model) {
  const bool is_whole = model.scheme == Scheme::single ? model.weights.size() == model.features.size() * model.outputs()
                                                       : model.sparse_weights.size() == model.outputs();
  if (model.outputs() == 0 || !is_whole)
    throw UsageError("the model is empty, or lacks a weight for some feature and output. Use one that fit() returned.");
}

void check_data_options(const std::vector<std::string>& paths, const DataOptions& options) {
  const auto [ngrams, fewest, most, weight] = options.text;
  require(paths.empty() == (options.frame != nullptr), "name at least one file");
  require(options.table.min_count >= 1, "min_count must be from 1 up");
  require(static_cast<std::size_t>(options.table.hash_bits) <= kMostHashBits,
          fmt::format("hash_bits must be from 0 to {}", kMostHashBits));
  require(ngrams >= 1 && ngrams <= kMostNgramWords, fmt::format("ngrams must be from 1 to {}", kMostNgramWords));
  require((fewest > 0) == (most > 0) && fewest <= most && most <= kMostNgramCharacters,
          fmt::format("runs of characters must have from 1 to {}", kMostNgramCharacters));
  require(options.dialect.delimiter == 0 || kDelimiters.find(options.dialect.delimiter) != std::string_view::npos,
          "the delimiter must be a mark, such as ';'");
  require(options.dialect.decimal == 0 || options.dialect.decimal == '.' || options.dialect.decimal == ',',
          "the decimal mark must be '.' or ','");
  require(is_valid(options.loss), "the loss's parameter must be in its range");
  require(options.offsets.empty() || options.validation.empty() || !options.validation_offsets.empty(),
          "with offsets, the validation data needs offsets too");
  if (options.prior) check_model(*options.prior);
  check_readable(paths);
}

}  // namespace sparsefit
