#include <cmath>

#include "objective/newton_system.hpp"
#include "solvers/line_search.hpp"
#include "solvers/solver.hpp"

namespace sparsefit {
namespace {

/// Newton's method: exact steps from a dense factorisation when the features are few, conjugate gradients otherwise.
class Newton final : public Solver {
 public:
  explicit Newton(const SolverContext& context)
      : Solver(context),
        should_stop_(context.should_stop),
        system_(make_newton_system(objective_)),
        search_(objective_),
        direction_(objective_.parameter_vector()),
        move_(objective_.parameter_vector()) {
    objective_.differentiate(point_);
  }

  Progress step(double target) override {
    system_->prepare(point_.derivative, {});
    if (!system_->is_direct()) return truncated_step(target);
    return objective_.rows().loss == Loss::squared ? refined_step() : exact_step();
  }

 private:
  Progress truncated_step(double target) {
    // Far from the optimum the model is poor, so a rough solve does; near it, one that just reaches the target.
    const GapGuess guess = guess_gap(objective_, point_);
    const double superlinear = std::pow(guess.stationarity / larger(point_.value(), 1e-300), 0.125);
    const double sufficient = objective_.penalty().is_none() ? 0 : 0.5 * std::sqrt(target / guess.gap);
    const double forcing = objective_.rows().loss == Loss::squared ? 0.01 : smaller(superlinear, 0.3);
    system_->solve(point_.gradient,
                   {.relative_residual = larger(forcing, smaller(sufficient, 0.3)),
                    .most_products = 500,
                    .should_stop = should_stop_},
                   direction_);
    const bool moved = search_.move(point_, direction_, {.slope_share = 0.05}) > 0;
    if (moved) objective_.differentiate(point_);
    return report(moved);
  }

  Progress exact_step() {
    system_->solve(point_.gradient, {}, direction_);
    objective_.weights(point_);
    const double step = search_.move(point_, direction_, {.slope_share = 0.05});
    if (step > 0) move_weights(step);
    return report(step > 0);
  }

  /// Iterative refinement: the factor is reused on gradients from fresh, compensated residuals, until the steps
  /// stop shrinking. That recovers the digits that an ill-conditioned solve loses.
  Progress refined_step() {
    const double before = point_.value();
    double last = INFINITY;
    for (int round = 0; round < 6; ++round) {
      const double decrement = system_->solve(point_.gradient, {}, direction_).decrement;
      if (!(decrement > 0) || decrement > 0.25 * last) break;
      if (decrement < 1e-20 * point_.value() && objective_.problem().data().total_nonzeros > 100'000) break;
      move_weights(1);
      last = decrement;
    }
    return report(point_.value() < before);
  }

  /// Adds the step to the weights themselves, since the way through the parameters would round them.
  void move_weights(double step) {
    objective_.to_weights(direction_, move_);
    backend_.assign(point_.weights, {{1, point_.weights}, {step, move_}});
    objective_.evaluate_weights(point_);
    objective_.differentiate(point_);
  }

  std::function<bool()> should_stop_;
  std::unique_ptr<NewtonSystem> system_;
  LineSearch search_;
  Vector direction_, move_;
};

}  // namespace

std::unique_ptr<Solver> make_newton(const SolverContext& context) { return std::make_unique<Newton>(context); }

}  // namespace sparsefit
