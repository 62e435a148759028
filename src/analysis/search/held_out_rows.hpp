#pragma once

#include <mutex>

#include "analysis/paths/path_engine.hpp"
#include "analysis/scoring/metrics.hpp"

namespace sparsefit {

/// Scores one fold's fits on the rows that it holds out. Several may come at once.
class HeldOutRows {
 public:
  /// The job must outlive this.
  HeldOutRows(const PathJob& job, std::string_view metric) : job_(job), data_(job.data), metric_(metric) {}

  /// Once there has been a fit.
  [[nodiscard]] std::span<const std::uint64_t> rows() const { return rows_; }
  /// What pool_folds needs for the metric and for the loss. Its weight is 0 if no row has any.
  [[nodiscard]] Metrics score(const FoldFit& fit);
  /// Rows × outputs, with the offsets, of a fit that has been scored.
  [[nodiscard]] Buffer<double> margins(const FoldFit& fit) const;

 private:
  void prepare(const FoldFit& fit);
  [[nodiscard]] Metrics score_in_full(const FoldFit& fit) const;
  [[nodiscard]] double mean_loss(const FoldFit& fit) const;

  const PathJob& job_;
  const Dataset& data_;
  std::string_view metric_;
  std::mutex mutex_;
  bool is_prepared_ = false;
  Buffer<std::uint64_t> rows_;
  Buffer<double> weights_, targets_;
  bool has_weight_ = false;
  Model shape_;
  std::optional<Metrics> constants_;  ///< of any fit, if the metric follows from the loss and from these
};

}  // namespace sparsefit
