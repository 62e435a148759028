#include "analysis/scoring/scorer.hpp"

#include <fmt/format.h>

#include <algorithm>
#include <cmath>

#include "base/error.hpp"
#include "objective/problem/null_intercept.hpp"
#include "runtime/cluster.hpp"
#include "spec/loss/probability.hpp"

namespace sparsefit {

namespace {

double square(double number) { return number * number; }

}  // namespace

Scorer::Scorer(const Model& shape, double cut, bool ranks)
    : loss_(shape.loss),
      traits_(traits_of(loss_)),
      scheme_(shape.scheme),
      cut_(cut),
      ranks_(ranks),
      scratch_(shape.outputs()),
      tallies_(shape.classes.size()) {}

bool Scorer::admit(double weight) {
  ++rows_;
  weight_.add(weight);
  return weight > 0;
}

double Scorer::loss_at(double margin, double target) const {
  return with_scalar_loss(loss_, [&](const auto& loss) { return loss.at(margin, target).value; });
}

void Scorer::add_regression(double margin, double target, double weight) {
  const double error = (traits_.has_log_link ? std::exp(margin) : margin) - target;
  loss_sum_.add(traits_.is_quadratic ? weight * error * error : weight * loss_at(margin, target));
  squared_error_.add(weight * error * error);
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

void Scorer::add_outcome(double margin, double sign, double weight) {
  loss_sum_.add(weight * loss_at(margin, sign));
  tally(sign > 0 ? 1 : 0, margin > cut_ ? 1 : 0, weight);
  if (ranks_) ranking_.add(margin, sign > 0, weight);
  squared_error_.add(weight * square(sigmoid(-sign * margin)));
}

void Scorer::add_classes(const double* margins, std::size_t label, double weight) {
  const std::size_t classes = scratch_.size();
  tally(label, static_cast<std::size_t>(std::max_element(margins, margins + classes) - margins), weight);
  if (!traits_.gives_probabilities) {
    for (std::size_t k = 0; k < classes; ++k) loss_sum_.add(weight * loss_at(margins[k], k == label ? 1 : -1));
    return;
  }
  for (std::size_t k = 0; k < classes; ++k)
    scratch_[k] = scheme_ == Scheme::single ? margins[k] : -softplus(-margins[k]);
  loss_sum_.add(weight * Softmax::probabilities(scratch_.data(), classes, label, scratch_.data()));
  for (std::size_t k = 0; k < classes; ++k) squared_error_.add(weight * square(scratch_[k] - (k == label ? 1 : 0)));
}

void Scorer::add(const double* margins, double target, double weight, double null_margin) {
  if (!admit(weight)) return;
  if (scratch_.size() > 1) return add_classes(margins, static_cast<std::size_t>(target), weight);
  if (traits_.has_log_link) counts_.push_back({null_margin, target, weight});
  if (!traits_.is_classifier()) return add_regression(margins[0], target, weight);
  const double wrong = weight * wrong_share(target);
  add_outcome(margins[0], own_class(target), weight - wrong);
  if (wrong == 0) return;
  add_outcome(margins[0], -own_class(target), wrong);
  least_loss_.add(weight * Logistic::least(target));
}

void Scorer::add(const double* margins, std::span<std::size_t> labels, double weight) {
  if (!admit(weight)) return;
  const std::size_t outputs = scratch_.size();
  std::ranges::fill(scratch_, -1);
  std::ranges::sort(labels);
  for (const std::size_t label : std::span(labels.begin(), std::unique(labels.begin(), labels.end()))) {
    tallies_.resize(std::max(tallies_.size(), label + 1));
    tallies_[label].actual += weight;
    if (label < outputs) scratch_[label] = 1;
  }
  for (std::size_t k = 0; k < outputs; ++k) {
    loss_sum_.add(weight * loss_at(margins[k], scratch_[k]));
    if (margins[k] > cut_) tallies_[k].add({0, weight, scratch_[k] > 0 ? weight : 0});
  }
  if (scratch_[static_cast<std::size_t>(std::max_element(margins, margins + outputs) - margins)] > 0)
    correct_.add(weight);
}

void Scorer::finish_classes(Metrics& metrics) {
  const double weight = metrics.weight;
  const auto [auc, average_precision, best] = ranking_.scores();
  const bool has_chances = traits_.gives_probabilities;
  std::optional<double> threshold;
  if (best && has_chances) threshold = (sigmoid(best->score) + sigmoid(best->next_score)) / 2;
  metrics.values = {{has_chances ? "log_loss" : "loss", metrics.loss},
                    {"accuracy", correct_.value() / weight},
                    {"auc", auc},
                    {"average_precision", average_precision},
                    {"brier", has_chances ? std::optional(squared_error_.value() / weight) : std::nullopt},
                    {"best_threshold", threshold}};
  if (traits_.has_shares)
    metrics.values.push_back({"deviance", 2 * larger(metrics.loss - least_loss_.value() / weight, 0)});
  metrics.pair_weight = tallies_[0].actual / weight * (tallies_[1].actual / weight);
  metrics.ranking = std::make_shared<Ranking>(std::move(ranking_));
}

double Scorer::null_loss() const {
  const bool has_closed_form = std::holds_alternative<LogLink>(loss_);
  const LogLink loss = has_closed_form ? std::get<LogLink>(loss_) : Poisson();
  const double top = std::ranges::max(counts_, {}, &Count::null_margin).null_margin;
  // At the best intercept, the rises and the falls of the slopes are in balance.
  CompensatedSum rises;
  CompensatedSum falls;
  for (const auto& [margin, label, weight] : counts_) {
    rises.add(weight * loss.rise(margin - top));
    falls.add(weight * loss.fall(margin - top, label));
  }
  if (falls.value() == 0) return 0;
  const double intercept = std::log(falls.value() / rises.value()) - top;
  CompensatedSum sum;
  for (const auto& [margin, label, weight] : counts_) sum.add(weight * loss.at(margin + intercept, label).value);
  // What is left of equal labels is the square of the intercept's rounding.
  constexpr double kRounding = 1e-27;
  if (!(sum.value() > kRounding * falls.value() * std::exp(-loss.b() * (intercept + top)))) return 0;
  return (has_closed_form ? sum.value() : search_null_loss(intercept)) / weight_.value();
}

double Scorer::search_null_loss(double guess) const {
  Buffer<double> labels;
  Buffer<double> weights;
  Buffer<double> origins;
  for (const auto& [margin, label, weight] : counts_) {
    labels.push_back(label);
    weights.push_back(weight);
    origins.push_back(-margin);
  }
  return fit_intercept(Cluster::alone(), {labels.size(), 1, loss_, labels.data(), weights.data(), origins.data()},
                       guess)
      .value;
}

void Scorer::finish_regression(Metrics& metrics) const {
  metrics.squared_error = squared_error_.value() / metrics.weight;
  metrics.target_mean = origin_.value_or(0) + mean_;
  metrics.target_variance = spread_.value() / metrics.weight;
  metrics.values = {{"rmse", std::sqrt(metrics.squared_error)},
                    {"mae", absolute_error_.value() / metrics.weight},
                    {"r2", explained_share(squared_error_.value(), spread_.value())}};
  if (traits_.is_piecewise) metrics.values.push_back({"loss", metrics.loss});
  if (!traits_.has_log_link) return;
  metrics.null_loss = null_loss();
  metrics.values.push_back({"deviance", 2 * metrics.loss});
  metrics.values.push_back({"d2", explained_share(metrics.loss, metrics.null_loss)});
}

Metrics Scorer::finish(std::string_view data_name) {
  const double weight = weight_.value();
  if (!(weight > 0)) {
    throw InputError(fmt::format("{}: there are no rows{} to score. Check that the file is complete.", data_name,
                                 rows_ > 0 ? " with a weight" : ""));
  }
  Metrics metrics{.rows = rows_, .tallies = tallies_, .weight = weight, .loss = loss_sum_.value() / weight};
  if (!std::isfinite(metrics.loss + squared_error_.value())) {
    throw InputError(
        fmt::format("{}: the loss overflows. Check that the data is scaled like the training data.", data_name));
  }
  if (!traits_.is_classifier()) {
    finish_regression(metrics);
  } else if (scheme_ == Scheme::multilabel) {
    metrics.values = {{"micro_f1", micro_f1(tallies_)},
                      {"macro_f1", macro_f1(tallies_)},
                      {"precision_at_1", correct_.value() / weight},
                      {"loss", metrics.loss}};
  } else {
    finish_classes(metrics);
  }
  return metrics;
}

}  // namespace sparsefit
