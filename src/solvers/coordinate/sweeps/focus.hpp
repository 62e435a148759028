#pragma once

#include <vector>

#include "solvers/coordinate/sweeps/curvature_model.hpp"

namespace sparsefit {

struct Focus {
  std::vector<Coordinate*> coordinates;  ///< in their order in the working set
  std::uint64_t cost;                    ///< of a block step over them
};

/// The non-zero weights that gained most per entry in their last update, until their cost reaches the budget. The
/// slow directions belong to a few nearly collinear columns, and those are the ones that still gain.
Focus choose_focus(CoordinateList all, std::uint64_t budget);

}  // namespace sparsefit
