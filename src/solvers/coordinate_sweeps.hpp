#pragma once

#include <array>
#include <functional>

#include "solvers/curvature_model.hpp"

namespace sparsefit {

/// Minimises a curvature model plus the penalty over a working set. The slow directions belong to a few nearly
/// collinear columns, so full sweeps alternate with many sweeps over just the weights that still gain. After every
/// few of those, Anderson extrapolation (Bertrand and Massias 2021) jumps ahead if that lowers the model. Where
/// that is slow, those weights also take an exact step together.
class CoordinateSweeps {
 public:
  struct Goal {
    double share;  ///< stop once a sweep gains this share of what the first did
    double floor;  ///< or this little
    std::function<bool()> should_stop;
  };
  /// Updates the coordinates' values, and returns how many matrix entries it read.
  std::uint64_t minimise(CurvatureModel& model, std::span<Coordinate> coordinates, const Goal& goal);

 private:
  static constexpr std::size_t kDepth = 5;
  using Cost = std::uint64_t (*)(std::size_t columns, std::uint64_t entries);

  double sweep(CurvatureModel& model, std::span<Coordinate* const> chosen);
  /// The weights that gained most per entry in the last sweep, until they cost `budget`. Returns their cost.
  std::uint64_t choose_active(std::uint64_t budget, Cost cost);
  void focus(CurvatureModel& model, double enough);
  void remember(CurvatureModel& model, std::size_t age);
  void extrapolate(CurvatureModel& model);
  /// Moves to this mixture of the remembered iterates if that lowers the model.
  void try_mixture(CurvatureModel& model, std::span<const double> shares);
  [[nodiscard]] double penalised_value(const CurvatureModel& model) const;

  std::vector<Coordinate*> all_, active_;
  std::array<std::vector<double>, kDepth + 1> values_;  ///< of the active coordinates, oldest first
  std::array<Buffer<double>, kDepth + 1> states_;
  Buffer<double> saved_state_;
  std::uint64_t entries_read_ = 0;
};

}  // namespace sparsefit
