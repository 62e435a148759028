#include "analysis/scoring/metrics.hpp"

#include <algorithm>
#include <array>
#include <cmath>

#include "analysis/scoring/ranking.hpp"

namespace sparsefit {
namespace {

/// The weighted mean of the folds' values, and its standard error from their scatter.
template <class Value, class Weight>
Estimate weighted_mean(std::span<const Metrics> folds, const Value& value, const Weight& weight) {
  double total = 0;
  for (const Metrics& fold : folds) total += weight(fold);
  const double origin = value(folds[0]);  // so that equal values give exactly that value
  double offset = 0;
  for (const Metrics& fold : folds) offset += weight(fold) / total * (value(fold) - origin);
  double scatter = 0;
  for (const Metrics& fold : folds)
    scatter = std::hypot(scatter, weight(fold) / total * (value(fold) - origin - offset));
  const auto count = static_cast<double>(folds.size());
  return {origin + offset, count > 1 ? scatter * std::sqrt(count / (count - 1)) : 0};
}

Estimate auc_of_all_rows(std::span<const Metrics> folds) {
  Ranking all;
  for (const Metrics& fold : folds) all.add(*fold.ranking);
  const double auc = all.scores().auc.value_or(NAN);
  return {auc, all.error_of_auc(auc)};
}

}  // namespace

Estimate pool_folds(std::string_view metric, std::span<const Metrics> folds) {
  const auto by_rows = [](const Metrics& fold) { return fold.weight; };
  const auto own = [&](const Metrics& fold) { return fold[metric].value.value_or(0); };
  if (metric == "auc" && std::ranges::count(folds, 0, &Metrics::pair_weight) > 0) return auc_of_all_rows(folds);
  if (metric == "auc")
    return weighted_mean(folds, own, [](const Metrics& fold) { return fold.weight * fold.weight * fold.pair_weight; });
  const auto mean_of = [&](double Metrics::* field) {
    return weighted_mean(folds, [&](const Metrics& fold) { return fold.*field; }, by_rows);
  };
  const auto explained = [](const Estimate& error, double null_error) {
    return Estimate{explained_share(error.value, null_error), null_error > 0 ? error.standard_error / null_error : 0};
  };
  if (metric == "loss" || metric == "log_loss") return mean_of(&Metrics::loss);
  if (metric == "deviance") return weighted_mean(folds, [](const Metrics& fold) { return 2 * fold.loss; }, by_rows);
  if (metric == "d2") return explained(mean_of(&Metrics::loss), mean_of(&Metrics::null_loss).value);
  const Estimate squares = mean_of(&Metrics::squared_error);
  if (metric == "rmse")
    return {std::sqrt(squares.value), squares.value > 0 ? squares.standard_error / (2 * std::sqrt(squares.value)) : 0};
  if (metric == "r2") {
    const double mean = mean_of(&Metrics::target_mean).value;
    const auto spread = [&](const Metrics& fold) {
      return fold.target_variance + std::pow(fold.target_mean - mean, 2);
    };
    return explained(squares, weighted_mean(folds, spread, by_rows).value);
  }
  const Estimate mean = weighted_mean(folds, own, by_rows);
  if (!metric.ends_with("_f1")) return mean;
  std::vector<ClassTally> tallies(folds[0].tallies.size());
  for (const Metrics& fold : folds) {
    for (std::size_t k = 0; k < tallies.size(); ++k) tallies[k].add(fold.tallies[k]);
  }
  return {metric == "micro_f1" ? micro_f1(tallies) : macro_f1(tallies), mean.standard_error};
}

const Metric& Metrics::operator[](std::string_view name) const {
  const auto found = std::ranges::find(values, name, &Metric::name);
  return values.at(static_cast<std::size_t>(found - values.begin()));
}

std::vector<std::string_view> metrics_for(const Loss& loss, bool is_multilabel) {
  const LossTraits traits = traits_of(loss);
  if (is_multilabel) return {"micro_f1", "macro_f1", "precision_at_1", "loss"};
  if (traits.gives_probabilities) return {"log_loss", "accuracy", "auc"};
  if (traits.is_classifier()) return {"accuracy", "auc", "loss"};
  if (traits.has_log_link) return {"deviance", "d2", "rmse", "mae", "r2"};
  if (traits.is_quadratic) return {"rmse", "mae", "r2"};
  return {"loss", "rmse", "mae", "r2"};
}

bool higher_is_better(std::string_view metric) {
  return std::ranges::count(std::array{"log_loss", "loss", "deviance", "rmse", "mae"}, metric) == 0;
}

bool is_regression_metric(std::string_view metric) {
  return std::ranges::count(std::array{"rmse", "mae", "r2", "deviance", "d2"}, metric) > 0;
}

double explained_share(double error, double null_error) {
  if (null_error > 0) return 1 - error / null_error;
  return error == 0 ? 1 : 0;
}

double micro_f1(std::span<const ClassTally> tallies) {
  ClassTally all;
  for (const ClassTally& tally : tallies) all.add(tally);
  return all.f1();
}

double macro_f1(std::span<const ClassTally> tallies) {
  double sum = 0;
  for (const ClassTally& tally : tallies) sum += tally.f1();
  return sum / static_cast<double>(tallies.size());
}

}  // namespace sparsefit
