#pragma once

#include "design/paging.hpp"
#include "solvers/solver.hpp"

namespace sparsefit {

/// Lazy row-sparse Adam; a step is an epoch. An epoch depends only on the weights, the moments and its number.
class Adam final : public Solver {
 public:
  explicit Adam(const SolverContext& context);
  Progress step(double target) override;

  [[nodiscard]] std::int64_t finished_epochs() const { return epoch_; }
  [[nodiscard]] ConstSpan moments() const { return moments_; }
  void restore(std::int64_t epoch, std::span<const double> moments) {
    epoch_ = epoch;
    backend_.upload(moments, moments_);
  }

 private:
  /// Returns where each group starts in the order.
  std::vector<std::size_t> order_rows(const RowGroups& groups, std::mt19937_64& random);
  /// Where a batch starts among a rank's rows. Several ranks each give every batch an even share of theirs.
  [[nodiscard]] std::size_t batch_start(std::size_t batch, std::size_t rows) const;
  [[nodiscard]] AdamStep plan_step(std::size_t batch) const;
  [[nodiscard]] double step_size(std::int64_t step) const;

  const FitOptions& options_;
  std::vector<std::uint64_t> rows_by_rank_;
  std::size_t rows_;  ///< over all ranks
  std::size_t batch_size_;
  std::size_t batches_;
  Vector decay_, scale_, moments_;
  std::unique_ptr<AdamEngine> engine_;
  Buffer<std::uint64_t> order_;
  std::int64_t epoch_ = 0;
};

}  // namespace sparsefit
