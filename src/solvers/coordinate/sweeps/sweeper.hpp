#pragma once

#include <functional>

#include "solvers/coordinate/sweeps/curvature_model.hpp"

namespace sparsefit {

/// Plain sweeps of coordinate descent on a curvature model, with a count of the work.
class Sweeper {
 public:
  Sweeper(CurvatureModel& model, std::function<bool()> should_stop)
      : model_(model), should_stop_(std::move(should_stop)) {}

  /// Minimises over the intercepts, then over each coordinate in turn. Returns the model's gain.
  double sweep(CoordinateList chosen);

  [[nodiscard]] CurvatureModel& model() const { return model_; }
  [[nodiscard]] bool should_stop() const { return should_stop_(); }
  /// The work so far, in entries of the matrix read.
  [[nodiscard]] std::uint64_t entries() const { return entries_; }
  void count(std::uint64_t entries) { entries_ += entries; }

 private:
  /// Some tens of milliseconds.
  static constexpr std::uint64_t kEntriesBetweenChecks = 20'000'000;
  CurvatureModel& model_;
  std::function<bool()> should_stop_;
  std::uint64_t entries_ = 0;
  std::uint64_t next_check_ = kEntriesBetweenChecks;
};

}  // namespace sparsefit
