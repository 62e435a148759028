#pragma once

#include <memory>
#include <optional>
#include <vector>

#include "design/column_store.hpp"
#include "linalg/symmetric_matrix.hpp"
#include "objective/systems/newton_system.hpp"

namespace sparsefit {

/// What depends on the rows and the coordinates, but little or not at all on the penalty. It lives as long as an
/// Objective does, and so serves the next solves of a path. Each part is filled by whoever first needs it.
struct KeptWork {
  /// The one Hessian of a quadratic loss.
  struct Gram {
    std::vector<std::uint32_t> features;  ///< ascending
    SymmetricMatrix sums;
    double spent = 0;  ///< on all blocks so far; see kSparseEntryCost
  };

  Gram gram;
  std::optional<ColumnStore> columns;    ///< of the working sets so far
  std::unique_ptr<NewtonSystem> system;  ///< of the Newton solver, with the factors of its preconditioner
  double system_l2 = 0;                  ///< the penalty that those were made for
  Buffer<double> dual_point;             ///< of the last solve, for a loss whose margins do not tell it
};

}  // namespace sparsefit
