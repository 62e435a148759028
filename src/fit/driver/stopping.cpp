#include "fit/driver/stopping.hpp"

#include "base/error.hpp"

namespace sparsefit {
namespace {

/// A gap below this share of F₀ is within some fifty roundings of it, and ends any fit.
constexpr double kNegligibleShare = 1e-14;
/// At a kink, or for a weight without a penalty, rounding enters the gap in the first order.
constexpr double kNegligibleFirstOrder = 1e-12;
/// Where a kink's optimum is about the null model, the solvers cannot prove a smaller share of F.
constexpr double kNegligibleGainAtKink = 1e-10;
/// Under a log link, the square of a margin's rounding, as a share of the curvature. It counts where F₀ is about 0.
constexpr double kMarginRounding = 1e-28;
/// The envelope of the guesses may rise by this factor per iteration, so that one lucky guess is soon forgotten.
constexpr double kEnvelopeRise = 1.2;
/// What conjugate gradients get for a gap, on top of the passes so far, and what they get from a stuck solver.
constexpr double kLeastProducts = 200;
constexpr double kLastProducts = 2000;
/// The passes around a Newton solve: the gradient, the margins, the dual point and its check.
constexpr double kGapOverhead = 4;
/// With L1, the solve goes to full accuracy and is repeated as weights join.
constexpr double kL1Solves = 6;
/// Where Newton steps are cheap, the solver's next steps usually turn an estimate into a proof.
constexpr int kDeclinedEstimates = 2;
/// The gap's own rate is judged only after this share of a Newton step's cost.
constexpr double kWatchedShare = 0.2;
/// Each measurement that fails raises the bias by a factor between these, so that few fail.
constexpr double kLeastBiasGrowth = 1.5;
constexpr double kMostBiasGrowth = 4;
/// A guess that is off by this factor says nothing, and a Newton step takes over.
constexpr double kUselessBias = 100;
/// A failed Newton gap waits until the fit has grown by this factor, which bounds their total cost.
constexpr double kRetryGrowth = 1.25;
/// Only a system with one feature is iterative there, and needs two.
constexpr std::size_t kProductsAtEnd = 100;

double least_target(const Objective& objective, double null_value) {
  const Targets& targets = objective.problem().targets();
  const LossTraits loss = objective.problem().rows().traits();
  const bool is_first_order = loss.is_piecewise || (objective.is_certifiable() && objective.free_features() > 0);
  const double of_margins =
      loss.has_log_link ? targets.null_curvature * (1 + std::pow(targets.null_intercepts[0], 2)) : 0;
  return larger((is_first_order ? kNegligibleFirstOrder : kNegligibleShare) * larger(null_value, targets.null_value),
                kMarginRounding * of_margins);
}

}  // namespace

StoppingTest::StoppingTest(Objective& objective, double tolerance)
    : objective_(objective),
      tolerance_(tolerance),
      null_value_(objective.penalty().holds_weights ? INFINITY : objective.problem().targets().null_value),
      least_target_(least_target(objective, 0)),
      duality_(objective),
      newton_(objective, duality_) {}

void StoppingTest::set_null_value(double value) {
  null_value_ = value;
  least_target_ = least_target(objective_, value);
}

double StoppingTest::target(double value) const {
  const bool has_kink = objective_.problem().rows().traits().has_kink;
  const double gain = tolerance_ * (null_value_ - value);
  return larger(smaller(tolerance_ * value, has_kink ? larger(gain, kNegligibleGainAtKink * value) : gain),
                least_target_);
}

void StoppingTest::evaluate_as_written(Point& point) {
  const Problem& problem = objective_.problem();
  const ConstSpan weights = objective_.weights(point);
  if (problem.rounds_on_writing()) {
    Buffer<double> staging;
    const ConstSpan unrounded = objective_.backend().on_host(weights, staging);
    const auto intercepts = problem.intercepts_as_written(unrounded);
    // At a kink, the rounding of a large intercept raises F by up to its own size, which no solver can undo.
    if (problem.rows().traits().has_kink) {
      const double rounding = 2 * std::fabs(intercepts[0] - unrounded.back());
      least_target_ = larger(least_target_, smaller(rounding, kNegligibleGainAtKink * problem.targets().null_value));
    }
    objective_.backend().upload(intercepts, Span(point.weights).last(intercepts.size()));
  }
  if (problem.rounds_on_writing() || !point.is_exact) objective_.evaluate_weights(point);
}

Gap StoppingTest::certify(Solver& solver, Point& point) {
  solver.settle();
  evaluate_as_written(point);
  const double bound = duality_.bound(point, solver.dual_point(), target(point.value()));
  return {bound, true, duality_.saw_full_rank()};
}

Gap StoppingTest::sharpen(Point& point, Gap plain, double target, std::size_t most_products) {
  objective_.differentiate(point);
  const Gap sharp = newton_.measure(point, target, most_products);
  return sharp.size < plain.size && sharp.size <= target ? sharp : plain;
}

bool StoppingTest::newton_pays(const GapGuess& guess, double goal) {
  const double passes = objective_.passes();
  recent_gap_ = smaller(guess.gap, kEnvelopeRise * larger(recent_gap_, goal));
  if (guess.stationarity > goal || passes < next_newton_at_) return false;
  if (objective_.penalty().is_none()) return true;
  if (!first_flat_) first_flat_ = {passes, recent_gap_};
  // The plain gap closes at some rate. Compare the passes that it still needs with those of a Newton step.
  const double watched = passes - first_flat_->passes;
  // With L1, conjugate gradients start from nothing where cd has its working set, and tend to use all their products.
  const double iterative = (objective_.penalty().has_corners() ? kLeastProducts : 0) + 2 * passes;
  const double cost =
      kGapOverhead +
      smaller((objective_.penalty().has_corners() ? kL1Solves : 1) * objective_.system().passes, iterative);
  if (watched < kWatchedShare * cost) return false;
  return watched * std::log(recent_gap_ * guess_bias_ / goal) > cost * std::log(first_flat_->gap / recent_gap_);
}

std::optional<Gap> StoppingTest::after_step(Solver& solver, Point& point, const Progress& progress) {
  if (progress.guess && objective_.is_certifiable()) last_guess_ = progress.guess->gap;
  if (objective_.should_stop()) return std::nullopt;  // at_end measures once
  if (!progress.stuck && !(progress.guess && progress.value)) return std::nullopt;
  const double passes = objective_.passes();
  const bool newton_due = progress.stuck || newton_pays(*progress.guess, target(*progress.value));
  if (!newton_due && progress.guess->gap * guess_bias_ > target(*progress.value)) return std::nullopt;

  Gap gap = certify(solver, point);
  const double goal = target(point.value());
  if (gap.size <= goal) return gap;
  if (!newton_due) {
    guess_bias_ =
        larger(kLeastBiasGrowth * guess_bias_, smaller(gap.size / progress.guess->gap, kMostBiasGrowth * guess_bias_));
    // A guess of zero, or a gap that rounding holds up, must not make every iteration measure again.
    if (guess_bias_ < kUselessBias) return gap;
  }
  const Gap sharp =
      sharpen(point, gap, goal,
              static_cast<std::size_t>(progress.stuck ? kLastProducts + 2 * passes : kLeastProducts + passes));
  next_newton_at_ = kRetryGrowth * objective_.passes() + 1;
  const bool proof_is_near =
      !progress.stuck && objective_.is_certifiable() && std::isfinite(objective_.system().passes);
  return !sharp.certified && proof_is_near && ++estimates_ <= kDeclinedEstimates ? gap : sharp;
}

Gap StoppingTest::of_point(Point& point, bool tries_hard) {
  const double goal = target(point.value());
  const Gap plain{duality_.bound(point, {}, goal), true, duality_.saw_full_rank()};
  return tries_hard && plain.size > goal ? sharpen(point, plain, goal, static_cast<std::size_t>(kLastProducts)) : plain;
}

Gap StoppingTest::at_end(Solver* solver, Point& point) {
  if (objective_.has_long_passes() && objective_.should_stop()) {
    if (solver != nullptr) solver->settle();
    return {smaller(last_guess_ * guess_bias_, point.value()), false};
  }
  Gap gap{point.value(), false};
  unless_cut_short([&] {
    if (solver == nullptr) return;
    gap = certify(*solver, point);
    if (objective_.system().affords_dense && !objective_.is_certifiable())
      gap = sharpen(point, gap, gap.size, kProductsAtEnd);
  });
  return gap;
}

}  // namespace sparsefit
