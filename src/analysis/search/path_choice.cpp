#include "analysis/search/path_choice.hpp"

#include <algorithm>

namespace sparsefit {
namespace {

/// Scores this close are equal but for the order of their sums.
constexpr double kTie = 1e-12;
/// A change of the loss below this share is within the folds' tolerance.
constexpr double kLevel = 1e-3;
/// A loss below these shares of the first is as good as none. That of separable classes falls without end.
constexpr double kPerfectSquares = 1e-14;
constexpr double kPerfectLogLoss = 1e-4;

/// Positive if `point` scores worse than `other`.
double shortfall(const PathPoint& point, const PathPoint& other, std::string_view metric) {
  const double difference = point.score.value - other.score.value;
  if (std::fabs(difference) <= kTie * std::fabs(other.score.value)) return 0;
  return higher_is_better(metric) ? -difference : difference;
}

}  // namespace

std::size_t best_point(std::span<const PathPoint> points, std::string_view metric) {
  const auto best = std::ranges::min_element(points, [&](const PathPoint& a, const PathPoint& b) {
    const double worse = shortfall(a, b, metric);
    return worse != 0 ? worse < 0 : a.loss.value < b.loss.value;
  });
  return static_cast<std::size_t>(best - points.begin());
}

std::size_t cautious_point(std::span<const PathPoint> points, std::string_view metric) {
  const PathPoint& best = points[best_point(points, metric)];
  const auto chosen = std::ranges::find_if(points, [&](const PathPoint& point) {
    const double worse = shortfall(point, best, metric);
    return worse <= best.score.standard_error &&
           (worse != 0 || point.loss.value <= best.loss.value + best.loss.standard_error);
  });
  return static_cast<std::size_t>(chosen - points.begin());
}

bool is_worth_extending(const PenaltyPath& path, std::span<const PathPoint> points, std::string_view metric) {
  if (path.step == 0 || points.size() < 2) return false;
  const PathPoint& last = points.back();
  const PathPoint& before = points[points.size() - 2];
  const double perfect = is_regression_metric(metric) ? kPerfectSquares : kPerfectLogLoss;
  if (last.status != points[0].status || last.loss.value <= perfect * points[0].loss.value) return false;
  const double gain = 1 - last.loss.value / before.loss.value;
  const bool score_improves = best_point(points, metric) + 1 == points.size() &&
                              shortfall(before, last, metric) > kLevel * std::fabs(last.score.value);
  // A level stretch may only mean that the large features are fitted, and the small ones have yet to enter.
  return gain > kLevel || score_improves || (gain > -kLevel && path.still_binds(last.loss.value));
}

}  // namespace sparsefit
