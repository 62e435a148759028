#pragma once

#include "solvers/coordinate/model_search.hpp"
#include "solvers/coordinate/sweeps/momentum_sweeps.hpp"
#include "solvers/coordinate/working_set.hpp"

namespace sparsefit {

/// A proximal Newton step whose model is minimised by sweeps over the working set's columns.
class SweepStep {
 public:
  SweepStep(Objective& objective, const Point& point, ModelSearch& search);

  /// Sweeps up to about `most_entries`. Leaves the point evaluated; false if it stays.
  bool take(const WorkingSet& chosen, double most_entries);
  /// What the last step swept.
  [[nodiscard]] double entries() const { return entries_; }

 private:
  [[nodiscard]] std::size_t first_intercept() const { return at_.features * at_.outputs; }
  [[nodiscard]] double intercept_scale() const { return at_.scale[at_.features]; }
  void load_working_set(std::span<const std::size_t> chosen, std::span<const double> totals);
  /// In rounds that each end with a full sweep, until one gains only `share` of what the first did. The longer that
  /// takes, the stronger the remedies that a round adds.
  void minimise(Sweeper& sweeper, double share, double most_entries);
  bool move_point();

  Objective& objective_;
  const Point& point_;
  ModelSearch& search_;
  const TrainingRows& rows_;
  const CoordinateFacts& at_;
  ColumnStore& store_;
  std::unique_ptr<CurvatureModel> model_;
  MomentumSweeps momentum_;
  std::vector<Coordinate> working_set_;
  std::vector<Coordinate*> all_;
  double entries_ = 0;
};

}  // namespace sparsefit
