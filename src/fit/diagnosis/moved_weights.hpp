#pragma once

#include "solvers/solver.hpp"

namespace sparsefit {

/// Weights in host memory on their way to another optimum.
class MovedWeights {
 public:
  /// Starts at the point's.
  explicit MovedWeights(const SolverContext& context);

  [[nodiscard]] double at(std::size_t column, std::size_t output) const { return weights_[column * outputs_ + output]; }
  /// The intercept takes over what the column's mean no longer adds.
  void set(std::size_t column, std::size_t output, double weight);
  [[nodiscard]] bool has_moved() const { return has_moved_; }
  /// Puts the point there, unless that raises the objective by more than `allowance`.
  bool adopt(double allowance);

 private:
  Objective& objective_;
  Point& point_;
  std::size_t outputs_;
  Buffer<double> weights_;
  std::vector<CompensatedSum> intercepts_;
  bool has_moved_ = false;
};

}  // namespace sparsefit
