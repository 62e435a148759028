#pragma once

#include <functional>
#include <memory>
#include <span>
#include <vector>

#include "backend/backend.hpp"
#include "design/column_store.hpp"
#include "solvers/coordinate/gram/dense_lasso.hpp"

namespace sparsefit {

/// One weight of the working set.
struct Coordinate {
  std::size_t index;  ///< among the parameters
  ColumnStore::Column column;
  std::size_t output;
  double start;  ///< its value at the Newton step's start
  double value;
  double gradient;  ///< of the smooth part at the start, with the column not centred
  double l1, l2;    ///< `l2` includes the damping
  Interval limits = {};
  double curvature = 0;  ///< the loss's, set by the model
  double gain = 0;       ///< of its last update
  double mean = 0;       ///< of the column under the rows' curvatures, set by the model

  /// Of the smooth part, apart from the loss's curvature.
  [[nodiscard]] double own_slope() const { return gradient + l2 * (value - start); }
  [[nodiscard]] double stiffness() const { return larger(curvature + l2, kLeastStiffness); }
  /// Of slope · (v − from) + ½ bend · (v − from)² + l1 · |v|, within the limits.
  [[nodiscard]] double minimiser(double from, double slope, double bend) const {
    return limits.clamp(soft_threshold(from - slope / bend, l1 / bend));
  }
};

using CoordinateList = std::span<Coordinate* const>;

/// Most columns are short and lie anywhere, so a sweep asks for them a few coordinates ahead.
inline void prefetch_after(CoordinateList coordinates, std::size_t at) {
  constexpr std::size_t kAhead = 4;
  if (at + 2 * kAhead >= coordinates.size()) return;
  __builtin_prefetch(&coordinates[at + 2 * kAhead]->column);
  __builtin_prefetch(&coordinates[at + 2 * kAhead]->curvature);
  __builtin_prefetch(coordinates[at + kAhead]->column.rows);
  __builtin_prefetch(coordinates[at + kAhead]->column.values);
}

/// The loss's second-order term ½ dᵀHd over a working set, kept through a state that is linear in the move d.
class CurvatureModel {
 public:
  virtual ~CurvatureModel() = default;
  /// Sets d = 0 for rows with this curvature. `totals` is the loss's gradient for each intercept.
  virtual void reset(ConstSpan curvature, std::span<const double> totals, std::span<Coordinate> coordinates) = 0;
  /// (H d) for this coordinate.
  [[nodiscard]] virtual double slope(const Coordinate& coordinate) const = 0;
  virtual void move(const Coordinate& coordinate, double change) = 0;
  /// Minimises over the intercepts, and returns the gain.
  virtual double fit_intercepts() = 0;
  [[nodiscard]] virtual std::vector<double> intercept_moves() const = 0;
  /// ½ dᵀHd plus the intercepts' linear term.
  [[nodiscard]] virtual double value() const = 0;
  virtual std::span<double> state() = 0;

  /// Of the loss's model and the L2 penalty.
  [[nodiscard]] double smooth_slope(const Coordinate& at) const { return at.own_slope() + slope(at); }
  /// The model plus the penalty, up to a term that stays constant while only these coordinates move.
  [[nodiscard]] double penalised_value(CoordinateList moving) const;
};

/// A copy of some coordinates' values, and of the model's state there.
struct ModelPlace {
  std::vector<double> values;
  Buffer<double> state;

  void take(CurvatureModel& model, CoordinateList coordinates);
  void restore(CurvatureModel& model, CoordinateList coordinates) const;
};

/// Visits them in parallel.
void for_coordinates(std::span<Coordinate> coordinates, const std::function<void(Coordinate&)>& visit);

std::unique_ptr<CurvatureModel> make_one_output_model(const TrainingRows& rows, bool intercept);
std::unique_ptr<CurvatureModel> make_softmax_model(const TrainingRows& rows, bool intercept);

}  // namespace sparsefit
