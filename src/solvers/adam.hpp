#pragma once

#include "solvers/solver.hpp"

namespace sparsefit {

/// Lazy row-sparse Adam; a step is an epoch. An epoch depends only on the weights, the moments and its number.
class Adam final : public Solver {
 public:
  explicit Adam(const SolverContext& context);
  Progress step(double target) override;

  [[nodiscard]] std::int64_t finished_epochs() const { return epoch_; }

 private:
  void order_rows();
  [[nodiscard]] double step_size(std::int64_t step) const;

  const Options& options_;
  std::function<bool()> should_stop_;
  std::size_t rows_;
  std::size_t batch_size_;
  std::size_t batches_;
  Vector decay_, scale_, moments_;
  std::unique_ptr<AdamEngine> engine_;
  Buffer<std::uint64_t> order_;
  std::int64_t epoch_ = 0;
};

}  // namespace sparsefit
