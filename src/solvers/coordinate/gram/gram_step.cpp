#include "solvers/coordinate/gram/gram_step.hpp"

#include <cmath>
#include <numeric>

namespace sparsefit {
namespace {

/// A model and its factor may take this much memory, or four times as much as the data.
constexpr double kFreeBytes = 1.5e8;
constexpr double kDataMultiple = 4;
/// A model's sweeps and exact steps cost about so many factorisations.
constexpr double kFactorisations = 3;
/// The model is solved until a round gains a share that is below the model's own error, and between these.
constexpr double kFinestShare = 1e-4;
constexpr double kRoughestShare = 0.1;
/// The usual share of the predicted gain that a backtracking step must achieve.
constexpr double kGramArmijoShare = 1e-4;
constexpr double kShortestGramStep = 1e-14;
/// Once a step gains less than this share of the objective, the sample's error is what slows the next.
constexpr double kNearGain = 1e-5;
/// Below this share, the Hessian no longer changes enough to matter.
constexpr double kSettledGain = 1e-8;
/// The damping falls by this factor with each full step.
constexpr double kDampingDecay = 5;

}  // namespace

Fidelity GramStep::fidelity() const {
  // One exact model solves a quadratic loss at once.
  if (objective_.rows().traits().is_quadratic) return Fidelity::exact;
  return gain_ < kNearGain ? Fidelity::fine : Fidelity::close;
}

double GramStep::passes(std::span<const std::size_t> weights) const {
  const Problem& problem = objective_.problem();
  const auto size = static_cast<double>(weights.size() + at_.outputs);
  const double room = larger(kFreeBytes, kDataMultiple * static_cast<double>(problem.rows().matrix.bytes()));
  if (2 * sizeof(double) * size * size > smaller(room, problem.spare_bytes())) return INFINITY;
  if (hessian_.is_kept(weights)) return kFactorisations * CholeskyFactor::cost(size) / pass_cost(problem);
  double entries = 0;
  for (const std::size_t i : weights) entries += static_cast<double>(problem.occurrences(i / at_.outputs));
  const double model = at_.outputs > 1 ? BlockHessian::cost_of_classes(problem, size, fidelity())
                                       : BlockHessian::cost(problem, size, entries, fidelity());
  return (model + kFactorisations * CholeskyFactor::cost(size)) / pass_cost(problem);
}

void GramStep::make_model(const Point& point, std::vector<std::size_t> parameters) {
  made_with_ = fidelity();
  parameters_.clear();
  model_.hessian = SymmetricMatrix();
  model_.hessian = hessian_.of_parameters(parameters, objective_.curvature(point), made_with_);
  parameters_ = std::move(parameters);
  for (std::size_t at = 0; at < parameters_.size(); ++at)
    model_.hessian[at][at] += at_.l2[parameters_[at] / at_.outputs] + damping_;
  model_.hessian.mirror();
}

bool GramStep::take(Point& point, std::span<const std::size_t> weights) {
  std::vector<std::size_t> parameters(weights.begin(), weights.end());
  for (std::size_t k = 0; k < at_.outputs && at_.scale[at_.features] > 0; ++k)
    parameters.push_back(at_.features * at_.outputs + k);
  const auto by_class = [&](std::size_t i) { return std::pair(i % at_.outputs, i); };
  std::ranges::sort(parameters, {}, by_class);
  // A quadratic loss has one Hessian, so its last model serves any part of that working set.
  const bool is_current =
      made_with_ == Fidelity::exact || (made_with_ == Fidelity::fine && gain_ < kSettledGain && damping_ == 0);
  if (!is_current || !std::ranges::includes(parameters_, parameters, {}, by_class, by_class)) {
    objective_.count_passes(passes(weights));
    make_model(point, std::move(parameters));
  }
  model_.gradient = model_.l1 = model_.start = {};
  model_.limits.clear();
  for (const std::size_t i : parameters_) {
    model_.gradient.push_back(point.gradient.data()[i]);
    model_.l1.push_back(at_.l1[i / at_.outputs]);
    model_.limits.push_back(at_.limits(i));
    model_.start.push_back(point.parameters.data()[i]);
  }
  const double share = made_with_ == Fidelity::exact
                           ? kFinestShare
                           : std::clamp(std::sqrt(larger(gain_, 0)), kFinestShare, kRoughestShare);
  const std::vector<double> goal = solve_dense_lasso(model_, share, objective_.is_due());
  objective_.check_time();
  return search(point, goal);
}

bool GramStep::search(Point& point, const std::vector<double>& goal) {
  const std::vector<double>& start = model_.start;
  double predicted = 0;
  for (std::size_t at = 0; at < goal.size(); ++at)
    predicted +=
        model_.gradient[at] * (goal[at] - start[at]) + model_.l1[at] * (std::fabs(goal[at]) - std::fabs(start[at]));
  const double square = std::transform_reduce(goal.begin(), goal.end(), start.begin(), 0.0, std::plus<>(),
                                              [](double a, double b) { return (a - b) * (a - b); });
  if (square == 0) return false;
  const double before = point.value();
  for (double step = 1;;) {
    for (std::size_t at = 0; at < goal.size(); ++at)
      point.parameters.data()[parameters_[at]] =
          step == 1 ? goal[at]
                    : (step == 0 ? start[at] : model_.limits[at].clamp(start[at] + step * (goal[at] - start[at])));
    objective_.evaluate(point);
    const double rise = point.value() - before;
    if (step == 0 || rise <= kGramArmijoShare * step * smaller(predicted, 0) + kValueRounding * before) {
      gain_ = -rise / before;
      // A step that was cut to t had 1 / t times the model's curvature, and the damping makes up the difference.
      if (step > 0 && step < 1 && made_with_ != Fidelity::exact)
        damping_ += (1 / step - 1) * larger(-predicted, 0) / square;
      if (step == 1) damping_ = gain_ < kNearGain ? 0 : damping_ / kDampingDecay;
      return step > 0 || made_with_ == Fidelity::close;
    }
    // The minimum of a parabola, kept between a tenth and a half.
    step = step < kShortestGramStep
               ? 0
               : step * smaller(larger(0.5 * step * predicted / (step * predicted - rise), 0.1), 0.5);
  }
}

}  // namespace sparsefit
