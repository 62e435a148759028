#pragma once

#include "design/column_store.hpp"
#include "objective/objective.hpp"
#include "solvers/coordinate/sweeps/coordinate_sweeps.hpp"
#include "solvers/coordinate/sweeps/trust_region.hpp"
#include "solvers/coordinate/working_set.hpp"

namespace sparsefit {

/// A proximal Newton step whose model is minimised by sweeps over the working set's columns.
class SweepStep {
 public:
  SweepStep(Objective& objective, Point& point);

  /// Sweeps up to about `most_entries`. Leaves the point evaluated; false if it stays.
  bool take(const WorkingSet& chosen, double most_entries);
  /// What the last step swept.
  [[nodiscard]] double entries() const { return entries_; }

 private:
  [[nodiscard]] std::size_t first_intercept() const { return at_.features * at_.outputs; }
  [[nodiscard]] double intercept_scale() const { return at_.scale[at_.features]; }
  /// The move that changes no margin by more than the radius.
  [[nodiscard]] double reach_of(std::uint32_t column) const { return trust_.radius() / store_.largest_value(column); }

  void load_working_set(std::span<const std::size_t> chosen, std::span<const double> totals);
  /// Backtracks from the model's minimiser until the objective falls. False if the point stays.
  bool search();
  /// By the share of the predicted change that came true.
  void adapt_radius(double step, double change);

  Objective& objective_;
  Point& point_;
  const TrainingRows& rows_;
  const CoordinateFacts& at_;
  ColumnStore& store_;
  std::unique_ptr<CurvatureModel> model_;
  CoordinateSweeps sweeps_{objective_.methods().cd};
  std::vector<Coordinate> working_set_;
  std::vector<Coordinate*> all_;
  TrustRegion trust_{rows_.traits().is_quadratic || !objective_.methods().cd.has_trust_region};
  double entries_ = 0;
};

}  // namespace sparsefit
