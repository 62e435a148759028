#pragma once

#include <cmath>
#include <functional>
#include <optional>

#include "runtime/buffer.hpp"

namespace sparsefit {

/// What predicting the positive class from some score up gives. The weights are shares of that of all rows.
struct Cut {
  double score;
  double next_score;  ///< the highest below it, or minus infinity
  double true_positives, false_positives;
  double positives, negatives;

  [[nodiscard]] double recall() const { return true_positives / positives; }
  [[nodiscard]] double fallout() const { return false_positives / negatives; }
  [[nodiscard]] double precision() const { return true_positives / (true_positives + false_positives); }
  [[nodiscard]] double f1() const { return 2 * true_positives / (true_positives + false_positives + positives); }
};

/// Each is empty without rows of both classes.
struct RankingScores {
  std::optional<double> auc = {};
  std::optional<double> average_precision = {};
  std::optional<Cut> best_cut = {};  ///< by F1
};

/// The rows of two classes, ordered by a score.
class Ranking {
 public:
  /// The weight must be above 0.
  void add(double score, bool is_positive, double weight) { rows_.push_back({score, is_positive ? weight : -weight}); }

  void add(const Ranking& other) { rows_.append(other.rows_); }
  /// Visits each distinct score from the highest down, unless a class has no rows.
  void for_each_cut(const std::function<void(const Cut&)>& visit);
  RankingScores scores();
  /// Hanley and McNeil's standard error of that area under the ROC curve.
  [[nodiscard]] double error_of_auc(double auc) const;

 private:
  struct Row {
    double score;
    double signed_weight;  ///< negative for the negative class
  };
  Buffer<Row> rows_;
};

}  // namespace sparsefit
