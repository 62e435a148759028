#include <algorithm>

#include "solvers/gradient/lbfgs_history.hpp"
#include "solvers/line_search.hpp"
#include "solvers/solver.hpp"

namespace sparsefit {
namespace {

/// The first pair sets the scale of all steps, so its search is nearly exact. Later ones mostly accept a step of 1.
constexpr double kLbfgsFirstSlopeShare = 1e-3;
constexpr double kLbfgsSlopeShare = 0.1;

class Lbfgs final : public Solver {
 public:
  explicit Lbfgs(const SolverContext& context)
      : Solver(context),
        history_(objective_, history_length(objective_.problem())),
        search_(objective_),
        direction_(objective_.parameter_vector()),
        old_gradient_(objective_.parameter_vector()) {
    objective_.differentiate(point_);
  }

  Progress step(double /*target*/) override {
    history_.direction(point_.gradient, direction_);
    const double taken =
        search_.move(point_, direction_, {.slope_share = history_.empty() ? kLbfgsFirstSlopeShare : kLbfgsSlopeShare});
    if (taken == 0) return report(history_.restart());
    std::swap(point_.gradient, old_gradient_);
    objective_.differentiate(point_);
    history_.add({{taken, direction_}}, {{1, point_.gradient}, {-1, old_gradient_}});
    return report(true);
  }

 private:
  LbfgsHistory history_;
  LineSearch search_;
  Vector direction_, old_gradient_;
};

/// OWL-QN (Andrew and Gao 2007): L-BFGS on the pseudo-gradient, within the current orthant.
class OrthantwiseLbfgs final : public Solver {
 public:
  explicit OrthantwiseLbfgs(const SolverContext& context)
      : Solver(context),
        history_(objective_, history_length(objective_.problem())),
        other_(objective_.make_point()),
        direction_(objective_.parameter_vector()),
        pseudo_(objective_.parameter_vector()) {
    objective_.differentiate(point_);
  }

  Progress step(double /*target*/) override {
    const CoordinateFacts& coordinates = objective_.coordinates();
    backend_.run(PseudoGradient{{coordinates}, point_.parameters.data(), point_.gradient.data(), pseudo_.data()});
    history_.direction(pseudo_, direction_);
    const auto place = [&](double step) {
      return backend_.run(OrthantStep{{coordinates},
                                      point_.parameters.data(),
                                      pseudo_.data(),
                                      direction_.data(),
                                      step,
                                      other_.parameters.data()})[0];
    };
    if (backtrack(objective_, other_, point_.value(), place) == 0) return report(history_.restart());
    std::swap(point_, other_);
    objective_.differentiate(point_);
    Vector& step = direction_;
    Vector& change = pseudo_;
    backend_.assign(step, {{1, point_.parameters}, {-1, other_.parameters}});
    backend_.assign(change, {{1, point_.gradient}, {-1, other_.gradient}});
    // Weights that stayed at zero are not part of the problem whose curvature is being learnt.
    backend_.run(RestrictTo{{coordinates}, step.data(), change.data()});
    history_.add({{1, step}}, {{1, change}});
    return report(true);
  }

 private:
  LbfgsHistory history_;
  Point other_;  ///< the trial, and after a move the point as it was
  Vector direction_, pseudo_;
};

}  // namespace

std::unique_ptr<Solver> make_lbfgs(const SolverContext& context) {
  if (context.objective.penalty().has_corners()) return std::make_unique<OrthantwiseLbfgs>(context);
  return std::make_unique<Lbfgs>(context);
}

}  // namespace sparsefit
