#include <cfloat>
#include <cmath>

#include "solvers/solver.hpp"

namespace sparsefit {
namespace {

/// FISTA (Beck and Teboulle 2009) with a step that backtracks and grows again, and momentum that restarts when it
/// points uphill (O'Donoghue and Candès 2015). Margins are linear, so the extrapolated point needs no product.
class ProximalGradient final : public Solver {
 public:
  explicit ProximalGradient(const SolverContext& context)
      : Solver(context), ahead_(objective_.make_point()), next_(objective_.make_point()) {}

  Progress step(double /*target*/) override {
    const bool has_momentum = momentum_ > 1;
    Point& start = has_momentum ? ahead_ : point_;
    if (has_momentum || !has_gradient_) objective_.differentiate(start);
    const OperationSums move = descend_from(start);
    const bool improved = next_.value() <= point_.value() * (1 + 4 * DBL_EPSILON);
    if (!improved || move[ProximalStep::squared_length] == 0) {
      momentum_ = 1;
      if (has_momentum) objective_.differentiate(point_);
      has_gradient_ = true;
      return report(has_momentum);
    }
    std::swap(point_, next_);
    momentum_ = move[ProximalStep::turn] > 0 ? 1 : extrapolate();
    // The gap needs a gradient of its own, so after the first iterations it is looked at only now and then.
    ++iterations_;
    has_gradient_ = iterations_ < 4 || iterations_ % 8 == 0 || momentum_ == 1;
    if (!has_gradient_) return {point_.value(), std::nullopt};
    objective_.differentiate(point_);
    return report(true);
  }

 private:
  /// Fills next_, shrinking the step until the smooth part lies below its quadratic model.
  OperationSums descend_from(const Point& start) {
    const double smooth = start.loss + start.l2;
    const double rounding = 8 * DBL_EPSILON * smooth;
    OperationSums move{};
    for (int trial = 0; trial < 60; ++trial) {
      move = backend_.run(ProximalStep{{objective_.coordinates()},
                                       start.parameters.data(),
                                       start.gradient.data(),
                                       point_.parameters.data(),
                                       step_,
                                       next_.parameters.data()});
      objective_.evaluate(next_);
      const double allowed = move[ProximalStep::squared_length] / (2 * step_);
      const double curved = next_.loss + next_.l2 - smooth - move[ProximalStep::slope];
      if (curved <= allowed * (1 + 1e-9) + rounding) {
        if (curved + rounding < 0.8 * allowed) step_ *= 1.1;
        break;
      }
      step_ *= std::isfinite(curved) ? std::clamp(0.9 * allowed / curved, 0.01, 0.5) : 0.01;
    }
    return move;
  }

  /// Places ahead_ beyond the point, away from its predecessor in next_, and returns the next momentum.
  double extrapolate() {
    const double momentum = (1 + std::sqrt(1 + 4 * momentum_ * momentum_)) / 2;
    const double reach = (momentum_ - 1) / momentum;
    backend_.assign(ahead_.parameters, {{1 + reach, point_.parameters}, {-reach, next_.parameters}});
    backend_.assign(ahead_.margins, {{1 + reach, point_.margins}, {-reach, next_.margins}});
    objective_.evaluate_margins(ahead_);
    return momentum;
  }

  Point ahead_, next_;
  double step_ = 1;
  double momentum_ = 1;
  bool has_gradient_ = false;
  std::int64_t iterations_ = 0;
};

}  // namespace

std::unique_ptr<Solver> make_proximal_gradient(const SolverContext& context) {
  return std::make_unique<ProximalGradient>(context);
}

}  // namespace sparsefit
