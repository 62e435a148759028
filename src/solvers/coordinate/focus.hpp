#pragma once

#include <vector>

#include "solvers/coordinate/curvature_model.hpp"

namespace sparsefit {

/// The work that so many columns with so many entries in all would take, in entries read.
using FocusCost = std::uint64_t (*)(std::size_t columns, std::uint64_t entries);

struct Focus {
  std::vector<Coordinate*> coordinates;  ///< in their order in the working set
  std::uint64_t cost;
};

/// The non-zero weights that gained most per entry in their last update, until their cost reaches the budget. The
/// slow directions belong to a few nearly collinear columns, and those are the ones that still gain.
Focus choose_focus(CoordinateList all, std::uint64_t budget, FocusCost cost);

}  // namespace sparsefit
