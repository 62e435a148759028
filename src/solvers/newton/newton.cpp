#include <cmath>

#include "objective/kept_work.hpp"
#include "solvers/line_search.hpp"
#include "solvers/newton/overshoot_memory.hpp"
#include "solvers/solver.hpp"

namespace sparsefit {
namespace {

/// Trials cost no product, so searches are nearly exact.
constexpr double kNewtonSlopeShare = 0.05;
/// A step that closes the gap does so only at its full length, so any descent will do.
constexpr double kAnySlopeShare = 1;
/// The model holds once it predicts a gain this well, and the gain is within so many targets of the end.
constexpr double kPredictionError = 0.2;
constexpr double kNearTargets = 1000;
/// Far from the optimum, a more accurate step would gain no more.
constexpr double kFarResidual = 0.3;
/// Without a penalty the doubt bounds nothing, so each step just gains two digits.
constexpr double kUnpenalisedResidual = 0.01;
/// The last solve ends by its doubt. These two only stop one that cannot get there.
constexpr double kLastResidual = 1e-8;
constexpr std::size_t kMostProducts = 20'000;
/// The gap is half the doubt, so this leaves a third of the target to spare.
constexpr double kDoubtTargets = 1.3;
/// A solve that finds more than this to gain will need another after it, so it ends at the residual below.
constexpr double kSurprisingTargets = 20;
constexpr double kInterimResidual = 0.03;
/// A step that gains over this share of the objective is not the last.
constexpr double kRoughGain = 1e-5;
/// Each round recovers three digits or more of the sixteen.
constexpr int kMostRefinements = 6;
/// A step that is not under half as long as the last is rounding.
constexpr double kLeastShrinking = 0.25;
/// A further round would change only the weights' last few digits, which is worth a pass only on small data.
constexpr double kSettledShare = 1e-20;
constexpr std::uint64_t kSmallData = 100'000;
/// A step that gains less moves the margins by under 1e-12 of the residuals, so they are not computed again.
constexpr double kUnseenShare = 1e-24;

NewtonSystem* kept_system(Objective& objective) {
  KeptWork& kept = objective.kept();
  if (!kept.system)
    std::tie(kept.system, kept.system_l2) = std::pair(make_iterative_system(objective), objective.penalty().l2);
  return kept.system.get();
}

/// Newton's method with steps from conjugate gradients, solved no more accurately than is of use.
class TruncatedNewton final : public Solver {
 public:
  explicit TruncatedNewton(const SolverContext& context)
      : Solver(context),
        system_(kept_system(objective_)),
        search_(objective_),
        direction_(objective_.parameter_vector()),
        overshoots_(objective_) {
    objective_.differentiate(point_);
  }

  Progress step(double target) override {
    system_->prepare({is_nearly_quadratic_ ? objective_.curvature(point_) : overshoots_.curvature(point_)});
    const SolveGoal goal = solve_goal(target);
    const NewtonStep solved = system_->solve(point_.gradient, goal, direction_);
    const double predicted_gain = solved.decrement / 2;
    const double before = point_.value();
    const double step = search_.move(point_, direction_,
                                     {.slope_share = solved.doubt < goal.doubt ? kAnySlopeShare : kNewtonSlopeShare});
    if (step == 0) return report(false);
    const bool was_predicted = std::fabs(before - point_.value() - predicted_gain) < kPredictionError * predicted_gain;
    is_nearly_quadratic_ = is_quadratic() || (was_predicted && predicted_gain < kNearTargets * target);
    if (objective_.methods().remembers_overshoots) overshoots_.note_step(point_, search_.margin_change(), step);
    objective_.differentiate(point_);
    return report(true);
  }

 private:
  [[nodiscard]] bool is_quadratic() const { return objective_.rows().traits().is_quadratic; }

  /// Far from the optimum the model is poor, so a rough solve does. Near it, one long solve that closes the gap beats
  /// several short ones, which forget the slow directions that they have found; unless it finds so much to gain that
  /// the model will not hold.
  [[nodiscard]] SolveGoal solve_goal(double target) const {
    if (!is_nearly_quadratic_) return {.relative_residual = kFarResidual};
    if (objective_.penalty().is_none()) return {.relative_residual = kUnpenalisedResidual};
    return {.relative_residual = kLastResidual,
            .doubt = kDoubtTargets * target,
            .decrement = is_quadratic() ? INFINITY : kSurprisingTargets * target,
            .rough_residual = kInterimResidual,
            .most_products = kMostProducts};
  }

  NewtonSystem* system_;
  LineSearch search_;
  Vector direction_;
  OvershootMemory overshoots_;
  bool is_nearly_quadratic_ = false;
};

/// Newton's method with exact steps from a dense factorisation.
class ExactNewton final : public Solver {
 public:
  explicit ExactNewton(const SolverContext& context)
      : Solver(context),
        system_(make_dense_system(objective_)),
        search_(objective_),
        direction_(objective_.parameter_vector()),
        move_(objective_.parameter_vector()) {
    objective_.differentiate(point_);
  }

  Progress step(double target) override {
    system_->prepare({objective_.curvature(point_)});
    return objective_.rows().traits().is_quadratic ? refined_step() : exact_step(target);
  }

 private:
  Progress exact_step(double target) {
    const double gain = system_->solve(point_.gradient, {}, direction_).decrement / 2;
    objective_.weights(point_);
    const double step = search_.move(point_, direction_, {.slope_share = kNewtonSlopeShare});
    if (step == 0) return report(false);
    // Far from the end, the search's own margins are accurate enough, which saves a product.
    gain > larger(target, kRoughGain * point_.value()) ? objective_.differentiate(point_) : move_weights(step);
    return report(true);
  }

  /// Iterative refinement: the factor is reused on gradients from fresh, compensated residuals, until the steps
  /// stop shrinking. That recovers the digits that an ill-conditioned solve loses.
  Progress refined_step() {
    const double before = point_.value();
    double last = INFINITY;
    for (int round = 0; round < kMostRefinements; ++round) {
      const double decrement = system_->solve(point_.gradient, {}, direction_).decrement;
      if (!(decrement > 0) || decrement > kLeastShrinking * last) break;
      if (decrement < kUnseenShare * point_.value()) {
        add_to_weights(1);
        objective_.adopt_weights(point_);
        break;
      }
      if (decrement < kSettledShare * point_.value() && objective_.problem().data().total_nonzeros > kSmallData) break;
      move_weights(1);
      last = decrement;
    }
    return report(point_.value() < before);
  }

  /// Adds the step to the weights themselves, since the way through the parameters would round them.
  void add_to_weights(double step) {
    objective_.to_weights(direction_, move_);
    backend_.assign(point_.weights, {{1, point_.weights}, {step, move_}});
  }

  void move_weights(double step) {
    add_to_weights(step);
    objective_.evaluate_weights(point_);
    objective_.differentiate(point_);
  }

  std::unique_ptr<NewtonSystem> system_;
  LineSearch search_;
  Vector direction_, move_;
};

}  // namespace

std::unique_ptr<Solver> make_newton(const SolverContext& context) {
  if (context.objective.system().id == SystemId::dense) return std::make_unique<ExactNewton>(context);
  return std::make_unique<TruncatedNewton>(context);
}

}  // namespace sparsefit
