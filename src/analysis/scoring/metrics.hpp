#pragma once

#include <cstdint>
#include <memory>
#include <optional>
#include <span>
#include <string_view>
#include <vector>

#include "spec/loss/loss.hpp"

namespace sparsefit {

class Ranking;

struct Metric {
  std::string_view name;
  std::optional<double> value;  ///< empty where it is undefined, as AUC is for other than two classes
};

/// Row weights by class: of the rows that have it, that are predicted as it, and both.
struct ClassTally {
  double actual = 0;
  double predicted = 0;
  double correct = 0;

  void add(const ClassTally& other) {
    *this = {actual + other.actual, predicted + other.predicted, correct + other.correct};
  }
  [[nodiscard]] double f1() const { return correct > 0 ? 2 * correct / (actual + predicted) : 0; }
};

/// Weighted by row. metrics_for lists those of each loss.
struct Metrics {
  std::uint64_t rows = 0;
  std::vector<Metric> values = {};
  std::vector<ClassTally> tallies = {};  ///< per class or label; of two classes, the negative one first
  // What it takes to join the scores of several sets of rows.
  double weight = 0;
  double pair_weight = 0;  ///< the share of positive rows times that of negative ones
  double loss = 0;         ///< the mean loss; for the squared one, the mean squared error
  double null_loss = 0;    ///< the same for the model that d2 compares with
  double squared_error = 0;
  double target_mean = 0;
  double target_variance = 0;
  std::shared_ptr<const Ranking> ranking = {};  ///< of two classes

  [[nodiscard]] const Metric& operator[](std::string_view name) const;
};

/// Those that can judge a fit with this loss, with the default first.
std::vector<std::string_view> metrics_for(const Loss& loss, bool is_multilabel);
bool higher_is_better(std::string_view metric);
bool is_regression_metric(std::string_view metric);

/// 1 − error / null_error. With nothing to explain, scikit-learn's convention is 1 for a perfect fit, else 0.
double explained_share(double error, double null_error);
double micro_f1(std::span<const ClassTally> tallies);
double macro_f1(std::span<const ClassTally> tallies);

struct Estimate {
  double value = 0;
  double standard_error = 0;
};

/// One metric, or "loss", over all the folds' rows together. AUC compares only pairs of rows within a fold, since
/// margins from different models do not share a scale; but if a fold lacks a class, it ranks all rows as one, for which
/// the folds must have kept their rankings.
Estimate pool_folds(std::string_view metric, std::span<const Metrics> folds);

}  // namespace sparsefit
