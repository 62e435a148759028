#pragma once

#include "backend/backend.hpp"
#include "backend/cuda/device_array.cuh"
#include "base/compensated.hpp"

namespace sparsefit::gpu {

/// The Backend calls that reduce arrays. Each takes two launches: blocks make partial sums, and one block per
/// result joins them. The number of blocks depends only on the size, so results repeat bit for bit.
class Reductions {
 public:
  /// `longest` is the size of the longest arrays, for which it keeps enough blocks.
  Reductions(std::size_t outputs, std::size_t longest);

  OperationSums run(const Operation& operation);
  LossSums loss(const RowFacts& rows, const LossRequest& request);
  void dots(std::span<const DotPair> pairs, std::span<double> results);
  void column_sums(ConstSpan factors, ConstSpan table, Span sums);

 private:
  template <class Op>
  OperationSums run_typed(const Op& operation);

  [[nodiscard]] unsigned blocks_for(std::size_t count) const { return std::min(reduction_blocks(count), most_blocks_); }
  OperationSums join(unsigned blocks, unsigned results, unsigned sums);

  unsigned most_blocks_;
  DeviceArray<CompensatedSum> partials_;
  DeviceArray<double> results_;
};

void combine(std::span<const Summand> terms, Span out);

}  // namespace sparsefit::gpu
