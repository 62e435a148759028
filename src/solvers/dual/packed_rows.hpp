#pragma once

#include "solvers/dual/dual_sweep.hpp"

namespace sparsefit {

/// A copy of some rows of a dual problem with one output, end to end, so that sweeps over them stream. It shares the
/// problem's weights.
class PackedRows {
 public:
  PackedRows(const DualState& whole, std::span<const std::uint64_t> rows);

  [[nodiscard]] const DualState& state() const { return state_; }
  /// Later sweeps skip the row.
  void rest(std::size_t at) { weights_[at] = 0; }
  /// Gives the rows' new slopes and margins to the whole problem.
  void write_back() const;

 private:
  [[nodiscard]] Buffer<double> gather(const double* values) const;

  const DualState& whole_;
  std::span<const std::uint64_t> rows_;
  SparseMatrix matrix_;
  Buffer<double> targets_, weights_, origins_, margins_, slopes_, norms_;
  Buffer<float> gaps_;
  DualState state_;
};

}  // namespace sparsefit
