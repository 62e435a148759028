#include <cmath>

#include "solvers/solver.hpp"

namespace sparsefit {
namespace {

/// An easy problem ends within these. Later, a gradient every so many iterations adds a few percent.
constexpr int kWatchedIterations = 4;
constexpr int kIterationsPerGap = 8;
/// So many halvings leave a step that changes nothing.
constexpr int kMostProximalTrials = 60;
/// Lets a quadratic loss accept the step that fits its curvature exactly.
constexpr double kTolerance = 1e-9;
/// With this much room, a step grown by the factor below would still be accepted.
constexpr double kRoomToGrow = 0.8;
constexpr double kGrowth = 1.1;
/// A failed step aims just below the curvature that it found, and shrinks by a factor between these two.
constexpr double kSafety = 0.9;
constexpr double kHardestCut = 0.01;
constexpr double kMildestCut = 0.5;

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
    const bool improved = next_.value() <= point_.value() * (1 + kValueRounding / 2);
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
    has_gradient_ = iterations_ < kWatchedIterations || iterations_ % kIterationsPerGap == 0 || momentum_ == 1;
    if (!has_gradient_) return {point_.value(), std::nullopt};
    objective_.differentiate(point_);
    return report(true);
  }

 private:
  /// Fills next_, shrinking the step until the smooth part lies below its quadratic model.
  OperationSums descend_from(const Point& start) {
    const double smooth = start.loss + start.l2;
    const double rounding = kValueRounding * smooth;
    OperationSums move{};
    for (int trial = 0; trial < kMostProximalTrials; ++trial) {
      move = backend_.run(ProximalStep{{objective_.coordinates()},
                                       start.parameters.data(),
                                       start.gradient.data(),
                                       point_.parameters.data(),
                                       step_,
                                       next_.parameters.data()});
      objective_.evaluate(next_);
      const double allowed = move[ProximalStep::squared_length] / (2 * step_);
      const double curved = next_.loss + next_.l2 - smooth - move[ProximalStep::slope];
      if (curved <= allowed * (1 + kTolerance) + rounding) {
        if (curved + rounding < kRoomToGrow * allowed) step_ *= kGrowth;
        break;
      }
      step_ *= std::isfinite(curved) ? std::clamp(kSafety * allowed / curved, kHardestCut, kMildestCut) : kHardestCut;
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
