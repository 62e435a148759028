#pragma once

#include "analysis/scoring/metrics.hpp"
#include "analysis/scoring/ranking.hpp"
#include "base/compensated.hpp"
#include "model/model.hpp"

namespace sparsefit {

/// Takes rows one at a time. Only two classes and d2 need memory: 16 and 24 bytes a row.
class Scorer {
 public:
  /// `shape` needs no weights. A label, or the positive one of two classes, is predicted above the margin `cut`.
  /// Without `ranks`, the metrics that need the rows in order are left undefined.
  explicit Scorer(const Model& shape, double cut = 0, bool ranks = true);

  /// `margins` is x·w + b + offset for every loss; `target` is as in Labels. `null_margin` is the same for the null
  /// model, without an intercept.
  void add(const double* margins, double target, double weight, double null_margin = 0);
  /// For multilabel data. Labels that the model lacks have indices after its outputs.
  void add(const double* margins, std::span<std::size_t> labels, double weight);
  /// Call it once. Throws InputError, naming `data_name`, if no row had any weight.
  Metrics finish(std::string_view data_name);

 private:
  struct Count {
    double null_margin, label, weight;
  };
  /// False if the row has no weight.
  bool admit(double weight);
  [[nodiscard]] double loss_at(double margin, double target) const;
  void add_regression(double margin, double target, double weight);
  void add_outcome(double margin, double sign, double weight);
  void add_classes(const double* margins, std::size_t label, double weight);
  void tally(std::size_t actual, std::size_t predicted, double weight);
  void finish_classes(Metrics& metrics);
  /// The mean loss of the null margins with their best intercept.
  [[nodiscard]] double null_loss() const;
  /// The sum of that loss, for an intercept that has no closed form.
  [[nodiscard]] double search_null_loss(double guess) const;
  void finish_regression(Metrics& metrics) const;

  Loss loss_;
  LossTraits traits_;
  Scheme scheme_;
  double cut_;
  bool ranks_;
  std::uint64_t rows_ = 0;
  CompensatedSum weight_, loss_sum_, correct_, squared_error_, absolute_error_, spread_, least_loss_;
  std::optional<double> origin_;  ///< the first target, from which the mean is measured
  double mean_ = 0;
  std::vector<double> scratch_;  ///< per output
  std::vector<ClassTally> tallies_;
  Ranking ranking_;
  Buffer<Count> counts_;
};

}  // namespace sparsefit
