#pragma once

#include <array>
#include <functional>

#include "solvers/coordinate/curvature_model.hpp"

namespace sparsefit {

/// Minimises a curvature model plus the penalty over a working set. The slow directions belong to a few nearly
/// collinear columns, so full sweeps alternate with many sweeps over just the weights that still gain. After every
/// few of those, Anderson extrapolation (Bertrand and Massias 2021) jumps ahead if that lowers the model. Where
/// that is slow, those weights also take an exact step together. The last resort is full sweeps with momentum.
class CoordinateSweeps {
 public:
  struct Goal {
    double share;  ///< stop once a sweep gains this share of what the first did
    double floor;  ///< or this little
    std::function<bool()> should_stop;
  };
  /// Updates the coordinates' values, and returns how many matrix entries it read.
  std::uint64_t minimise(CurvatureModel& model, std::span<Coordinate> coordinates, const Goal& goal);
  /// The change of the model plus the penalty that the last call made.
  [[nodiscard]] double predicted_change(const CurvatureModel& model) const { return model.penalised_value(all_); }

 private:
  static constexpr std::size_t kDepth = 5;
  static constexpr std::size_t kFewestMomentumSweeps = 40;
  using Cost = std::uint64_t (*)(std::size_t columns, std::uint64_t entries);

  double sweep(CurvatureModel& model, std::span<Coordinate* const> chosen);
  /// The weights that gained most per entry in the last sweep, until they cost `budget`. Returns their cost.
  std::uint64_t choose_active(std::uint64_t budget, Cost cost);
  void focus(CurvatureModel& model, double enough, const Goal& goal);
  void gather_momentum(CurvatureModel& model, std::uint64_t sweep_entries, const Goal& goal);
  /// The shares, which sum to 1, of the mixture of the last iterates whose mixed step is shortest.
  [[nodiscard]] std::array<double, kDepth> anderson_shares() const;
  /// Moves to that mixture if it lowers the model.
  void extrapolate(CurvatureModel& model);

  std::vector<Coordinate*> all_, active_;
  std::array<ModelPlace, kDepth + 1> iterates_;          ///< of the active coordinates, oldest first
  std::size_t momentum_sweeps_ = kFewestMomentumSweeps;  ///< doubles whenever one run of them was too little
  std::uint64_t entries_read_ = 0;
  std::uint64_t next_check_ = 0;
  const std::function<bool()>* should_stop_ = nullptr;
};

}  // namespace sparsefit
