#include "experiment/scoring/metrics.hpp"

#include <fmt/format.h>

#include <algorithm>
#include <cmath>

#include "base/error.hpp"

namespace sparsefit {
namespace {

/// R². A constant target has no variance to explain; scikit-learn's convention is 1 for a perfect fit, else 0.
double explained_share(double squared_error, double variance) {
  if (variance > 0) return 1 - squared_error / variance;
  return squared_error == 0 ? 1 : 0;
}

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
  return {origin + offset, scatter * std::sqrt(count / (count - 1))};
}

}  // namespace

Estimate pool_folds(std::string_view metric, std::span<const Metrics> folds) {
  const auto by_rows = [](const Metrics& fold) { return fold.weight; };
  const auto own = [&](const Metrics& fold) { return fold[metric].value.value_or(0); };
  if (metric == "auc")
    return weighted_mean(folds, own, [](const Metrics& fold) { return fold.weight * fold.weight * fold.pair_weight; });
  if (metric == "accuracy" || metric == "mae") return weighted_mean(folds, own, by_rows);
  const Estimate loss = weighted_mean(folds, [](const Metrics& fold) { return fold.loss; }, by_rows);
  if (metric == "rmse")
    return {std::sqrt(loss.value), loss.value > 0 ? loss.standard_error / (2 * std::sqrt(loss.value)) : 0};
  if (metric != "r2") return loss;
  const double mean = weighted_mean(folds, [](const Metrics& fold) { return fold.target_mean; }, by_rows).value;
  const auto spread = [&](const Metrics& fold) { return fold.target_variance + std::pow(fold.target_mean - mean, 2); };
  const double variance = weighted_mean(folds, spread, by_rows).value;
  return {explained_share(loss.value, variance), variance > 0 ? loss.standard_error / variance : 0};
}

const Metric& Metrics::operator[](std::string_view name) const {
  const auto found = std::ranges::find(values, name, &Metric::name);
  return values.at(static_cast<std::size_t>(found - values.begin()));
}

bool higher_is_better(std::string_view metric) { return metric == "accuracy" || metric == "auc" || metric == "r2"; }

bool is_regression_metric(std::string_view metric) { return metric == "rmse" || metric == "mae" || metric == "r2"; }

void Scorer::add_regression(double prediction, double target, double weight) {
  const double error = prediction - target;
  loss_sum_.add(weight * error * error);
  absolute_error_.add(weight * std::fabs(error));
  // West's weighted update of the mean and the sum of squared deviations.
  if (!origin_) origin_ = target;
  const double deviation = (target - *origin_) - mean_;
  const double share = weight / weight_.value();
  mean_ += share * deviation;
  spread_.add(weight * (1 - share) * deviation * deviation);
}

void Scorer::tally(std::size_t actual, std::size_t predicted, double weight) {
  tallies_[actual].actual += weight;
  tallies_[predicted].predicted += weight;
  if (actual != predicted) return;
  tallies_[actual].correct += weight;
  correct_.add(weight);
}

template <ScalarLoss L>
void Scorer::add_row(const L& loss, const double* margins, double target, double weight) {
  if constexpr (L::kTraits.is_classifier()) {
    loss_sum_.add(weight * loss.at(margins[0], target).value);
    tally(target > 0 ? 1 : 0, margins[0] > cut_ ? 1 : 0, weight);
    scores_.push_back({margins[0], target * weight});
  } else {
    add_regression(loss.predict(margins[0]), target, weight);
  }
}

void Scorer::add_row(const Softmax& /*loss*/, const double* margins, double target, double weight) {
  const std::size_t classes = probabilities_.size();
  const auto label = static_cast<std::size_t>(target);
  loss_sum_.add(weight * Softmax::probabilities(margins, classes, label, probabilities_.data()));
  tally(label, static_cast<std::size_t>(std::max_element(margins, margins + classes) - margins), weight);
}

void Scorer::add(const double* margins, double target, double weight) {
  ++rows_;
  if (weight == 0) return;
  weight_.add(weight);
  std::visit([&](const auto& loss) { add_row(loss, margins, target, weight); }, loss_);
}

std::optional<double> Scorer::area_under_curve() {
  std::ranges::sort(scores_, {}, &Score::margin);
  // The weight of (positive, negative) pairs in the right order, with ties counting half.
  CompensatedSum pairs;
  CompensatedSum negatives;
  CompensatedSum positives;
  const double total = weight_.value();
  for (std::size_t at = 0; at < scores_.size();) {
    CompensatedSum tied_positive;
    CompensatedSum tied_negative;
    const double margin = scores_[at].margin;
    for (; at < scores_.size() && scores_[at].margin == margin; ++at) {
      const double weight = scores_[at].signed_weight / total;
      (weight > 0 ? tied_positive : tied_negative).add(std::fabs(weight));
    }
    pairs.add(tied_positive.value() * (negatives.value() + tied_negative.value() / 2));
    negatives.add(tied_negative);
    positives.add(tied_positive);
  }
  if (positives.value() == 0 || negatives.value() == 0) return std::nullopt;
  return smaller(pairs.value() / positives.value() / negatives.value(), 1);
}

Metrics Scorer::finish(std::string_view data_name) {
  const double weight = weight_.value();
  if (!(weight > 0)) {
    throw InputError(fmt::format("{}: there are no rows{} to score. Check that the file is complete.", data_name,
                                 rows_ > 0 ? " with a weight" : ""));
  }
  const double mean_loss = loss_sum_.value() / weight;
  if (!std::isfinite(mean_loss)) {
    throw InputError(
        fmt::format("{}: the loss overflows. Check that the data is scaled like the training data.", data_name));
  }
  if (traits_of(loss_).is_classifier()) {
    return {rows_,
            {{"log_loss", mean_loss}, {"accuracy", correct_.value() / weight}, {"auc", area_under_curve()}},
            weight,
            tallies_[0].actual / weight * (tallies_[1].actual / weight),
            mean_loss};
  }
  const double r2 = explained_share(loss_sum_.value(), spread_.value());
  return {rows_,
          {{"rmse", std::sqrt(mean_loss)}, {"mae", absolute_error_.value() / weight}, {"r2", r2}},
          weight,
          0,
          mean_loss,
          origin_.value_or(0) + mean_,
          spread_.value() / weight};
}

}  // namespace sparsefit
