#include "solvers/line_search.hpp"
#include "solvers/solver.hpp"

namespace sparsefit {
namespace {

/// Trials cost no product, so each search is nearly exact.
constexpr double kSlopeShare = 0.02;
/// Short enough to break the zigzag, and long enough to keep 99% of a step's gain.
constexpr double kRelaxation = 0.9;
/// The first search is exact, which solves a problem with one direction at once.
constexpr double kFirstSlopeShare = 1e-9;

/// Steepest descent in the scaled coordinates, with a line search.
class GradientDescent final : public Solver {
 public:
  explicit GradientDescent(const SolverContext& context)
      : Solver(context), search_(objective_), direction_(objective_.parameter_vector()) {
    objective_.differentiate(point_);
  }

  Progress step(double /*target*/) override {
    backend_.assign(direction_, {{-1, point_.gradient}});
    const double taken = search_.move(point_, direction_, goal_);
    // Exact steps zigzag between two directions for ever; falling a little short breaks the pattern
    // (Raydan and Svaiter 2002).
    goal_ = {.first_step = taken > 0 ? taken : 1, .slope_share = kSlopeShare, .relaxation = kRelaxation};
    if (taken > 0) objective_.differentiate(point_);
    return report(taken > 0);
  }

 private:
  LineSearch search_;
  LineSearch::Goal goal_{.slope_share = kFirstSlopeShare};
  Vector direction_;
};

}  // namespace

std::unique_ptr<Solver> make_gradient_descent(const SolverContext& context) {
  return std::make_unique<GradientDescent>(context);
}

}  // namespace sparsefit
