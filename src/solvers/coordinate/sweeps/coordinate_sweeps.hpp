#pragma once

#include "objective/methods.hpp"
#include "solvers/coordinate/sweeps/momentum_sweeps.hpp"

namespace sparsefit {

/// Minimises a curvature model plus the penalty over a working set, in rounds that each end with a full sweep. The
/// longer that takes, the stronger the remedies that a round adds; docs/mathematics.md lists them.
class CoordinateSweeps {
 public:
  struct Goal {
    double share;                    ///< stop once a sweep gains this share of what the first did
    double floor;                    ///< or this little
    double most_entries = INFINITY;  ///< or they have read so many entries
  };
  explicit CoordinateSweeps(const CoordinateMethods& methods) : methods_(methods) {}
  void minimise(Sweeper& sweeper, CoordinateList all, const Goal& goal);

 private:
  CoordinateMethods methods_;
  MomentumSweeps momentum_;
};

}  // namespace sparsefit
