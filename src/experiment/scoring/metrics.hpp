#pragma once

#include <optional>
#include <span>
#include <string_view>
#include <vector>

#include "base/compensated.hpp"
#include "runtime/buffer.hpp"
#include "spec/loss/loss.hpp"

namespace sparsefit {

struct Metric {
  std::string_view name;
  std::optional<double> value;  ///< empty where it is undefined, as AUC is for other than two classes
};

/// Weighted by row. log_loss, accuracy and auc for a classifier; rmse, mae and r2 for regression.
struct Metrics {
  std::uint64_t rows = 0;
  std::vector<Metric> values;
  // What it takes to join the scores of several sets of rows.
  double weight = 0;
  double pair_weight = 0;  ///< the share of positive rows times that of negative ones
  double loss = 0;         ///< the log loss, or the mean squared error
  double target_mean = 0;
  double target_variance = 0;

  [[nodiscard]] const Metric& operator[](std::string_view name) const;
};

bool higher_is_better(std::string_view metric);
bool is_regression_metric(std::string_view metric);

struct Estimate {
  double value = 0;
  double standard_error = 0;
};

/// One metric, or "loss", over all the folds' rows together. AUC compares only pairs of rows within a fold, since
/// margins from different models do not share a scale.
Estimate pool_folds(std::string_view metric, std::span<const Metrics> folds);

/// Row weights by class: of the rows that have it, that are predicted as it, and both.
struct ClassTally {
  double actual = 0;
  double predicted = 0;
  double correct = 0;
};

/// Takes rows one at a time. Only AUC needs memory: 16 bytes a row.
class Scorer {
 public:
  /// Of two classes, the positive one is predicted above the margin `cut`.
  Scorer(const Loss& loss, std::size_t outputs, double cut = 0)
      : loss_(loss), cut_(cut), probabilities_(outputs), tallies_(std::max<std::size_t>(outputs, 2)) {}

  /// `margins` is x·w + b for every loss; `target` is as in Labels.
  void add(const double* margins, double target, double weight);
  /// Throws InputError, naming `data_name`, if no row had any weight.
  Metrics finish(std::string_view data_name);
  /// Per class; of two, the negative one first.
  [[nodiscard]] const std::vector<ClassTally>& tallies() const { return tallies_; }

 private:
  struct Score {
    double margin;
    double signed_weight;  ///< negative for the negative class
  };
  template <ScalarLoss L>
  void add_row(const L& loss, const double* margins, double target, double weight);
  void add_row(const Softmax& loss, const double* margins, double target, double weight);
  void add_regression(double prediction, double target, double weight);
  std::optional<double> area_under_curve();

  void tally(std::size_t actual, std::size_t predicted, double weight);

  Loss loss_;
  double cut_;
  std::uint64_t rows_ = 0;
  CompensatedSum weight_, loss_sum_, correct_, absolute_error_, spread_;
  std::optional<double> origin_;  ///< the first target, from which the mean is measured
  double mean_ = 0;
  std::vector<double> probabilities_;
  std::vector<ClassTally> tallies_;
  Buffer<Score> scores_;
};

}  // namespace sparsefit
