#include "solvers/line_search.hpp"

#include <cmath>

namespace sparsefit {
namespace {

/// So many halvings leave a step that changes nothing.
constexpr int kMostTrials = 40;
/// A bracket whose ends have this ratio cannot improve the step.
constexpr double kClosedBracket = 0.999;
/// Without a bracket, a trial goes at most so many times further, in case the curvature is about to rise.
constexpr double kMostGrowth = 1e3;
/// One trial in so many bisects, since Newton's may creep along one end of the bracket.
constexpr int kTrialsPerBisection = 4;
/// With no lower end yet, the step may be too long by orders of magnitude.
constexpr double kRetreat = 8;
/// On an exponential that has risen by this factor, Newton's method would creep back by 1 in the exponent per trial.
constexpr double kRunawayValue = 100;
/// The usual share of the predicted gain that a backtracking step must achieve.
constexpr double kArmijoShare = 1e-4;
/// A parabola through a very bad trial says little, so it may not shorten the step further than this.
constexpr double kLeastShrink = 0.1;

}  // namespace

LineSearch::LineSearch(Objective& objective)
    : objective_(objective),
      change_(objective.margin_vector()),
      margins_(objective.margin_vector()),
      derivative_(objective.margin_vector()) {}

double LineSearch::move(Point& point, ConstSpan direction, const Goal& goal) {
  Backend& backend = objective_.backend();
  const OperationSums along = backend.run(
      PenaltyAlong{{objective_.coordinates()}, point.parameters.data(), point.gradient.data(), direction.data()});
  const double first_slope = along[0];
  if (!(first_slope < 0)) return 0;
  objective_.margin_change(direction, change_);

  double loss = 0;
  double l2 = 0;
  const auto try_step = [&](double step) {
    const LossSums sums = objective_.loss({point.margins, derivative_, change_, step, margins_});
    loss = sums.value;
    l2 = point.l2 + step * (along[1] + 0.5 * step * along[2]);
    return LossSums{loss + l2, sums.slope + along[1] + step * along[2], sums.curvature + along[2]};
  };
  // Newton's method on the slope, kept inside a bracket. Slopes stay informative after values drown in rounding.
  const double ceiling = (point.loss + point.l2) * (1 + kValueRounding);
  const bool is_exponential = objective_.rows().traits().has_log_link;
  double low = 0;
  double high = INFINITY;
  double step = goal.first_step;
  bool found = false;
  for (int trial = 0; trial < kMostTrials && !found; ++trial) {
    const LossSums at = try_step(step);
    found = at.value <= ceiling && std::fabs(at.slope) <= -goal.slope_share * first_slope;
    if (found) break;
    (at.slope < 0 && at.value <= ceiling ? low : high) = step;
    if (low > kClosedBracket * high) break;
    const double newton = step - at.slope / at.curvature;
    if (std::isinf(high)) {
      step = newton < kMostGrowth * step ? newton : kMostGrowth * step;
    } else if (newton > low && newton < high && (at.value < kRunawayValue * ceiling || !is_exponential) &&
               trial % kTrialsPerBisection != kTrialsPerBisection - 1) {
      step = newton;
    } else {
      step = low > 0 ? std::sqrt(low * high) : high / kRetreat;
    }
  }
  if (!found && low == 0) return 0;
  if (!found || goal.relaxation != 1) try_step(step = (found ? step : low) * goal.relaxation);

  backend.assign(point.parameters, {{1, point.parameters}, {step, direction}});
  std::swap(point.margins, margins_);
  std::swap(point.derivative, derivative_);
  point.has_weights = point.is_exact = false;
  point.loss = loss;
  point.l2 = l2;
  return step;
}

double backtrack(Objective& objective, Point& trial, double before, const std::function<double(double)>& place) {
  double step = 1;
  for (int count = 0; count < kMostTrials; ++count) {
    const double predicted = place(step);
    if (predicted == 0) break;
    double shrink = 0.5;
    if (predicted < 0) {
      objective.evaluate(trial);
      const double rise = trial.value() - before;
      if (rise <= kArmijoShare * predicted + kValueRounding * before) return step;
      shrink = larger(0.5 * predicted / (predicted - rise), kLeastShrink);  // the minimum of a parabola
    }
    step *= smaller(shrink, 0.5);
  }
  return 0;
}

}  // namespace sparsefit
