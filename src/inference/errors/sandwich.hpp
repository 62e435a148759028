#pragma once

#include "inference/hessian/information.hpp"
#include "inference/restated/sample_fit.hpp"

namespace sparsefit {

/// The covariance H⁻¹ M H⁻¹. M sums the outer products of the clusters' gradients, times G/(G−1) · (n−1)/(n−k). A
/// penalty adds its own curvature times the noise, so that under a true model this is the posterior's covariance too.
class Sandwich {
 public:
  /// Without `groups`, each observation is a cluster. `edf` is k.
  Sandwich(const RestatedFit& fit, RowLikelihood& rows, const SampleFit& sample, std::span<const std::uint64_t> groups,
           double edf, double noise);

  [[nodiscard]] double clusters() const { return clusters_; }
  /// Whether all rows that have the column are in one cluster. Their gradients then cancel, and show no noise.
  [[nodiscard]] bool is_confined(std::size_t column) const { return is_spread_[column] == 0; }

  /// Given S⁻¹, returns the core's covariance. A level's variance is its `own_parts` plus cᵀ V c, for its coupling c.
  SymmetricMatrix enclose(const Information& information, const SymmetricMatrix& inverse, Span own_parts) const;
  /// M · x.
  [[nodiscard]] Buffer<double> times_middle(ConstSpan x) const;

 private:
  void sort_into_clusters(std::span<const std::uint64_t> groups);
  void find_spread_columns();
  /// One of so many parts of M, with the levels eliminated.
  SymmetricMatrix sum_part(const Information& information, const SymmetricMatrix& inverse, std::size_t part,
                           std::size_t parts, Span own_parts) const;
  [[nodiscard]] std::size_t count() const { return starts_.size() - 1; }
  [[nodiscard]] std::span<const std::uint64_t> rows_of(std::size_t cluster) const {
    return {&sorted_rows_[starts_[cluster]], starts_[cluster + 1] - starts_[cluster]};
  }
  /// A row that stands for several clusters has their gradients' sum.
  [[nodiscard]] double weight_of(std::size_t cluster) const {
    return has_groups_ ? factor_ : factor_ / sample_.count(rows_of(cluster)[0]);
  }

  const RestatedFit& fit_;
  RowLikelihood& rows_;
  const SampleFit& sample_;
  bool has_groups_;
  double noise_, clusters_ = 0, factor_ = 1;
  Buffer<std::uint64_t> starts_, sorted_rows_;
  Buffer<std::uint8_t> is_spread_;
};

}  // namespace sparsefit
