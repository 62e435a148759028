#pragma once

#include <vector>

#include "linalg/symmetric_matrix.hpp"

namespace sparsefit {

/// The problem of minimising gᵀd + ½ dᵀHd with lowest ≤ d ≤ highest, a box that holds 0.
struct Box {
  std::vector<double> gradient, lowest, highest;
};

struct BoxStep {
  std::vector<double> step;
  double way_left = 1;  ///< the share of the Newton direction that it did not follow
};

/// Follows the Newton direction. Each variable that meets its bound is held there, up to `most_holds` of them, which
/// takes one column of the inverse out of the direction. `factor` is that of H.
BoxStep follow_newton(CholeskyFactor& factor, const Box& box, std::size_t most_holds);

}  // namespace sparsefit
