#pragma once

#include "solvers/coordinate/sweeps/sweeper.hpp"

namespace sparsefit {

/// Accelerated sweeps (Fercoq and Richtárik 2015), which need about the square root of the number that plain ones do.
/// A fixed order would make them unstable, so each is shuffled. A run ends at the last point seen to lower the model.
class MomentumSweeps {
 public:
  /// `sweep_entries` is the work of one sweep.
  void run(Sweeper& sweeper, CoordinateList all, std::uint64_t sweep_entries);
  /// Doubles the length of the runs, after one that was too short.
  void lengthen() { length_ *= 2; }

 private:
  /// A shorter run gathers too little momentum to beat plain sweeps.
  static constexpr std::size_t kShortest = 40;
  std::size_t length_ = kShortest;
};

}  // namespace sparsefit
