#pragma once

#include <vector>

#include "backend/adam/gradient_exchange.hpp"
#include "backend/backend.hpp"
#include "backend/cpu/adam/batch_pattern.hpp"

namespace sparsefit::cpu {

/// One thread takes the steps, in order, while others find the patterns of the batches to come.
class CpuAdam final : public AdamEngine {
 public:
  CpuAdam(const TrainingRows& rows, const AdamSettings& settings);

  void begin_epoch(std::span<const std::uint64_t> order) override { order_ = order; }
  void run(std::span<const AdamStep> steps) override;
  RowSparseGradient gradient() override;

 private:
  struct Batch {
    BatchPattern pattern;
    Buffer<double> targets, weights, origins;
  };
  void prepare(const AdamStep& step, PatternFinder& finder, Batch& batch) const;
  void take_step(const AdamStep& step, const Batch& batch);
  void differentiate(const Batch& batch);
  /// `Outputs` is 1, or 0 for a number known only at run time.
  template <std::size_t Outputs>
  void update_features(const AdamStep& step, const GradientView& gradient, std::size_t begin, std::size_t end) const;

  TrainingRows rows_;
  AdamSettings settings_;
  std::span<const std::uint64_t> order_;
  std::size_t batch_work_;
  std::size_t group_size_;  ///< batches prepared, or taken, between two joins of the threads
  std::vector<PatternFinder> finders_;
  std::vector<Batch> batches_;  ///< two groups
  const Batch* last_ = nullptr;
  Buffer<double> touched_weights_, derivative_, sums_, totals_;
};

}  // namespace sparsefit::cpu
