#include "solvers/coordinate/model_search.hpp"

#include "solvers/line_search.hpp"

namespace sparsefit {

bool ModelSearch::move(std::span<const std::size_t> parameters, std::span<const double> goal) {
  const CoordinateFacts& at = objective_.coordinates();
  double* u = point_.parameters.data();
  std::vector<double> start;
  double slope = 0;
  double square = 0;
  for (std::size_t place = 0; const std::size_t i : parameters) {
    const double from = start.emplace_back(u[i]);
    const double to = goal[place++];
    slope += point_.gradient.data()[i] * (to - from) + at.l1[i / at.outputs] * (std::fabs(to) - std::fabs(from));
    square += (to - from) * (to - from);
  }
  if (square == 0) return false;
  slope = smaller(slope, -kTiniest);  // near the optimum, its sign is rounding
  const double before = point_.value();
  const double step = backtrack(objective_, point_, before, [&](double share) {
    for (std::size_t place = 0; const std::size_t i : parameters) {
      u[i] = share == 1 ? goal[place] : at.limits(i).clamp(start[place] + share * (goal[place] - start[place]));
      ++place;
    }
    return share * slope;
  });
  if (step == 0) {
    for (std::size_t place = 0; const std::size_t i : parameters) u[i] = start[place++];
    objective_.evaluate(point_);
  }
  gain_ = 1 - point_.value() / before;
  // A step that was cut to t had 1 / t times the model's curvature, and the damping makes up the difference.
  if (step > 0 && !objective_.rows().traits().is_quadratic) damping_ -= (1 / step - 1) * slope / square;
  if (step == 1) damping_ = is_near() ? 0 : damping_ / kDampingDecay;
  return step > 0;
}

}  // namespace sparsefit
