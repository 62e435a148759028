#pragma once

#include <functional>
#include <vector>

#include "linalg/symmetric_matrix.hpp"
#include "spec/interval.hpp"

namespace sparsefit {

/// Keeps the step along a column without curvature finite. Scaled columns have a curvature near 1.
constexpr double kLeastStiffness = 1e-14;

/// Minimise gradient · d + ½ dᵀ H d + Σ l1 · |start + d|, with start + d within the limits.
struct DenseLasso {
  SymmetricMatrix hessian;  ///< mirrored
  std::vector<double> gradient = {}, l1 = {}, start = {};
  std::vector<Interval> limits = {};
  bool was_swept = false;  ///< sweeps have just led to the start, so exact steps come first

  void add(double own_gradient, double own_l1, double own_start, const Interval& own_limits = {}) {
    gradient.push_back(own_gradient);
    l1.push_back(own_l1);
    start.push_back(own_start);
    limits.push_back(own_limits);
  }
};

/// Returns start + d. Sweeps find the support and the signs, and exact steps on the support finish what sweeps would
/// crawl along. It ends once a round gains no more than `share` of all that was gained.
std::vector<double> solve_dense_lasso(const DenseLasso& problem, double share,
                                      const std::function<bool()>& should_stop);

}  // namespace sparsefit
