#include <cmath>

#include "objective/preconditioners/preconditioner.hpp"

namespace sparsefit {
namespace {

/// Correlation with the features can leave the intercept less curvature than any of them; this allows for it.
constexpr double kInterceptMargin = 0.1;
/// Rounding leaves a relative residual of this size.
constexpr double kLeastResidual = 1e-15;
/// A doubt that falls further than this in one step has lost its digits, and is computed afresh.
constexpr double kDoubtCancellation = 1e-6;
/// Floats blur curvatures below 1e-14, so they serve only where every direction has far more.
constexpr double kLeastFloatCurvature = 1e-11;

/// Below every feature's L2 factor in the solvers' coordinates. It stands in for the intercept's, which has none.
double curvature_floor(const Objective& objective) {
  const Problem& problem = objective.problem();
  const double l2 = objective.penalty().l2;
  const double whole_diagonal = problem.targets().null_curvature * problem.mean_row_square() + l2;
  return l2 > 0 ? larger(kInterceptMargin * l2 / whole_diagonal, kLeastCurvature) : kLeastCurvature;
}

/// Preconditioned conjugate gradients.
///
/// The doubt, like the duality gap, weighs the residual by 1 / l2, and in that norm the iterates' residuals are
/// large and erratic. A running mixture of the iterates (minimal residual smoothing, Zhou and Walker 1994) gets
/// there much sooner.
///
/// The planner cannot foresee how ill conditioned the Hessian will become, as it does when a fit nearly interpolates.
/// So once a solve has cost as much as an exact factor would, such factors take over.
class IterativeSystem final : public NewtonSystem {
 public:
  explicit IterativeSystem(Objective& objective)
      : objective_(objective),
        backend_(objective.backend()),
        floor_(curvature_floor(objective)),
        preconditioner_(make_preconditioner(objective)),
        most_rough_products_(objective.system().most_rough_products),
        residual_(objective.parameter_vector()),
        direction_(objective.parameter_vector()),
        product_(objective.parameter_vector()),
        smoothed_step_(objective.parameter_vector()),
        smoothed_residual_(objective.parameter_vector()),
        change_(objective.margin_vector()) {}

  void prepare(const HessianAt& hessian) override {
    hessian_ = hessian;
    preconditioner_->prepare(hessian);
  }

  [[nodiscard]] bool undoes_dependencies() const override { return preconditioner_->undoes_dependencies(); }

  NewtonStep solve(ConstSpan gradient, const SolveGoal& goal, Span step) override {
    backend_.assign(step, {});
    backend_.assign(residual_, {{-1, gradient}});
    double size = preconditioner_->apply(residual_, direction_);
    const double enough = size * std::pow(larger(goal.relative_residual, kLeastResidual), 2);
    const double rough = size * goal.rough_residual * goal.rough_residual;
    NewtonStep result{0, goal.doubt > 0 ? start_smoothing() : INFINITY};
    for (std::size_t products = 0; products < goal.most_products && size > enough; ++products) {
      if (result.decrement > goal.decrement && size < rough) break;
      if (products > 0 && (result.doubt < goal.doubt || objective_.should_stop())) break;
      if (static_cast<double>(products) >= most_rough_products_) {
        take_exact_factors();
        return solve(gradient, goal, step);
      }
      const double curvature = curvature_along_direction();
      if (curvature == 0) {
        if (products == 0) backend_.copy(direction_, step);  // downhill is all that is known
        break;
      }
      const double length = size / curvature;
      result.decrement += length * size;
      backend_.assign(step, {{1, step}, {length, direction_}});
      backend_.assign(residual_, {{1, residual_}, {-length, product_}});
      if (goal.doubt > 0) result.doubt = smooth(step);
      const double previous = std::exchange(size, preconditioner_->apply(residual_, product_));
      backend_.assign(direction_, {{1, product_}, {size / previous, direction_}});
    }
    if (result.doubt < goal.doubt) backend_.copy(smoothed_step_, step);
    return result;
  }

 private:
  void take_exact_factors() {
    most_rough_products_ = INFINITY;
    preconditioner_ = make_exact_preconditioner(objective_);
    preconditioner_->prepare(hessian_);
  }

  [[nodiscard]] bool floats_suffice() const {
    return objective_.system().has_float_rows &&
           (!hessian_.damping.empty() || (hessian_.free.empty() && floor_ > kLeastFloatCurvature));
  }

  /// Leaves Hessian · direction in product_. Returns 0 if the curvature is lost in rounding.
  double curvature_along_direction() {
    objective_.hessian_product(hessian_.curvature, direction_, change_, product_, floats_suffice());
    for (std::size_t i = 0; i < hessian_.damping.size(); ++i)
      product_.data()[i] += hessian_.damping[i] * direction_.data()[i];
    if (!hessian_.free.empty())
      backend_.run(RestrictTo{{objective_.coordinates()}, hessian_.free.data(), product_.data()});
    std::array<double, 2> dots{};
    backend_.dots(std::array{DotPair{direction_, product_}, DotPair{direction_, direction_}}, dots);
    return dots[0] > kLeastCurvature * dots[1] ? dots[0] : 0;
  }

  OperationSums doubt_towards_residual() {
    return backend_.run(ResidualDoubt{{objective_.coordinates()}, smoothed_residual_.data(), residual_.data(), floor_});
  }

  double start_smoothing() {
    backend_.assign(smoothed_step_, {});
    backend_.copy(residual_, smoothed_residual_);
    return doubt_towards_residual()[ResidualDoubt::at_smoothed];
  }

  /// Mixes in the share of the newest iterate that leaves the least doubt, and returns that doubt.
  double smooth(ConstSpan step) {
    const OperationSums parabola = doubt_towards_residual();
    const double before = parabola[ResidualDoubt::at_smoothed];
    const double share = -parabola[ResidualDoubt::half_slope] / parabola[ResidualDoubt::half_curvature];
    if (!std::isfinite(share)) return before;
    backend_.assign(smoothed_step_, {{1 - share, smoothed_step_}, {share, step}});
    backend_.assign(smoothed_residual_, {{1 - share, smoothed_residual_}, {share, residual_}});
    const double after = before + share * parabola[ResidualDoubt::half_slope];
    return after > kDoubtCancellation * before ? after
                                               : doubt_towards_residual()[ResidualDoubt::at_smoothed];  // it cancelled
  }

  Objective& objective_;
  Backend& backend_;
  double floor_;
  std::unique_ptr<Preconditioner> preconditioner_;
  double most_rough_products_;  ///< per solve; infinite once the preconditioner is exact
  HessianAt hessian_;
  Vector residual_, direction_, product_, smoothed_step_, smoothed_residual_, change_;
};

}  // namespace

std::unique_ptr<NewtonSystem> make_iterative_system(Objective& objective) {
  return std::make_unique<IterativeSystem>(objective);
}

}  // namespace sparsefit
