#pragma once

#include <array>

#include "solvers/coordinate/sweeper.hpp"

namespace sparsefit {

/// Sweeps with Anderson extrapolation (Bertrand and Massias 2021). Once the signs hold, a sweep is a linear map, so
/// a mixture of the last few iterates can cancel its slowest directions.
class ExtrapolatedSweeps {
 public:
  /// Runs a few cycles of sweeps and a jump, or until a sweep gains no more than `enough`.
  void run(Sweeper& sweeper, CoordinateList chosen, double enough);
  /// With many classes, each kept iterate is as large as the margins.
  void release() { iterates_ = {}; }

 private:
  /// With more iterates, their differences are dependent to rounding.
  static constexpr std::size_t kDepth = 5;
  /// The shares, which sum to 1, of the mixture whose mixed step is shortest.
  [[nodiscard]] std::array<double, kDepth> mixture(CoordinateList chosen) const;
  /// Moves to that mixture if it lowers the model.
  void jump(CurvatureModel& model, CoordinateList chosen);

  std::array<ModelPlace, kDepth + 1> iterates_;  ///< oldest first; of the oldest, only the values
};

}  // namespace sparsefit
