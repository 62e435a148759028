#include "objective/gap/newton_gap.hpp"

namespace sparsefit {
namespace {

/// Near the optimum, a round or two frees the last weights. More mean that the point is not near.
constexpr int kMostFreeingRounds = 6;
/// Likewise for dropping saturated classes.
constexpr int kMostDroppingRounds = 8;
/// The share of the target that the solve may leave in doubt. A certificate needs the more accurate one.
constexpr double kEstimateDoubt = 0.25;
constexpr double kCertificateDoubt = 0.01;

}  // namespace

NewtonGap::NewtonGap(Objective& objective, DualityGap& duality)
    : objective_(objective),
      duality_(duality),
      margins_(objective.margin_vector()),
      derivative_(objective.margin_vector()),
      change_(objective.margin_vector()),
      gradient_(objective.parameter_vector()),
      free_gradient_(objective.parameter_vector()),
      probe_(objective.parameter_vector()),
      sides_(objective.parameter_vector()),
      step_(objective.parameter_vector()) {
  // A GPU's memory is taken now, so that a fit cannot run out of it at its end. On the host, this can wait.
  if (objective.system().is_on_gpu && !is_dense()) system_ = make_iterative_system(objective);
}

bool NewtonGap::is_dense() const {
  // With one feature, conjugate gradients are exact too, and cheaper.
  return objective_.problem().features() > 1 && objective_.system().id == SystemId::dense;
}

NewtonStep NewtonGap::solve_on_free_set(const Point& point, const SolveGoal& goal) {
  const ConstSpan curvature = objective_.curvature(margins_, derivative_);
  if (!objective_.penalty().has_corners()) {
    system_->prepare({curvature});
    return system_->solve(gradient_, goal, step_);
  }
  Backend& backend = objective_.backend();
  const auto free_more = [&](const Vector& probe) {
    return backend.run(FreeSet{{objective_.coordinates()},
                               point.parameters.data(),
                               gradient_.data(),
                               probe.data(),
                               sides_.data(),
                               free_gradient_.data()})[0] > 0;
  };
  backend.assign(sides_, {});
  free_more(gradient_);
  for (int round = 0; round < kMostFreeingRounds; ++round) {
    system_->prepare({curvature, sides_});
    const NewtonStep step = system_->solve(free_gradient_, goal, step_);
    if (step.decrement > goal.decrement) return step;
    if (step.doubt > goal.decrement) break;  // it ran out of products, as the next rounds would
    objective_.hessian_product(curvature, step_, change_, probe_);
    backend.assign(probe_, {{1, probe_}, {1, gradient_}});
    if (!free_more(probe_)) return step;
  }
  return {0, INFINITY};
}

Gap NewtonGap::measure(const Point& point, double target, std::size_t most_products) {
  if (objective_.rows().traits().has_kink) return {};
  if (!system_) system_ = is_dense() ? make_dense_system(objective_) : make_iterative_system(objective_);
  Backend& backend = objective_.backend();
  backend.copy(point.margins, margins_);
  backend.copy(point.derivative, derivative_);
  backend.copy(point.gradient, gradient_);
  const double doubt = target * (objective_.is_certifiable() ? kCertificateDoubt : kEstimateDoubt);
  const SolveGoal goal{.doubt = doubt, .decrement = target, .most_products = most_products};
  double dropped_loss = 0;
  for (int round = 0; round < kMostDroppingRounds; ++round) {
    const NewtonStep step = solve_on_free_set(point, goal);
    const double estimate = dropped_loss + step.decrement + step.doubt + kValueRounding / 2 * point.value();
    if (!(dropped_loss + step.decrement <= target)) break;
    if (!objective_.is_certifiable() && objective_.rows().traits().is_quadratic)
      return {estimate, false, step.has_full_rank};
    objective_.margin_change(step_, change_);
    if (objective_.is_certifiable()) {
      backend.assign(change_, {{1, margins_}, {1, change_}});
      const double bound = duality_.bound(point, {change_}, target);
      if (bound <= target) return {bound, true, step.has_full_rank};
      backend.assign(change_, {{1, change_}, {-1, margins_}});
    }
    if (objective_.rows().traits().is_piecewise) break;
    if (!objective_.rows().traits().gives_probabilities) return {estimate, false};
    const OperationSums found =
        objective_.sum_rows(DropSaturated{{objective_.rows()}, derivative_.data(), change_.data(), margins_.data()});
    if (found[DropSaturated::dropped] == 0)
      return found[DropSaturated::wiped_out] == 0 ? Gap{estimate, false, step.has_full_rank} : Gap{};
    // The rows' loss without the dropped classes is a lower bound everywhere, so its minimum is at most F*.
    dropped_loss = larger(point.loss - objective_.loss({margins_, derivative_}).value, 0);
    objective_.pull_back(derivative_, point.parameters, 1, gradient_);
  }
  return {};
}

}  // namespace sparsefit
