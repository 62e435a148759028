#include "solvers/interior/barrier_steps.hpp"

#include <cmath>

#include "linalg/piecewise.hpp"

namespace sparsefit {
namespace {

/// The first barrier, as a share of the mean penalty of a non-zero weight. A smaller one hides weights yet to join.
constexpr double kFirstShare = 0.3;
/// Near the optimum it may start lower: at so many of the last step's gains in all, but not below this share.
constexpr double kFirstGains = 3;
constexpr double kLeastFirstShare = 0.01;
/// The barrier falls by this factor after each step that is nearly full. Faster falls shorten the next steps.
constexpr double kFall = 0.2;
constexpr double kNearlyFullStep = 0.9;
/// It waits while a step still finds so many times its own gap to gain.
constexpr double kMostLag = 100;
/// It is low enough once it accounts for this share of the gap that is allowed.
constexpr double kLowShare = 0.5;
/// A rough solve follows the path. The last ones must also make the dual point feasible.
constexpr double kPathResidual = 0.1;
constexpr double kLastBarrierResidual = 0.01;
/// A side keeps this share of its distance from ±1 in each step, or its weight's damping would vanish too early.
constexpr double kKeptShare = 0.2;
/// A weight within so many widths of zero is dropped, if its square is below this share of the gap that is allowed.
constexpr double kVanishingWidths = 10;
constexpr double kHarmlessShare = 0.01;
/// The search ends once the slope has fallen to this share. Its trials stay within these shares of the bracket,
/// since the secant crawls at the ends.
constexpr double kBarrierSlopeShare = 0.1;
constexpr double kShortestTrial = 0.2;
constexpr double kLongestTrial = 0.7;
constexpr int kMostBarrierTrials = 30;
/// Several times what a fit usually takes, in all and at the lowest barrier. More mean that rounding is in the way.
constexpr int kMostSteps = 150;
constexpr int kMostLowSteps = 20;

/// Minimising l1 · t − μ · log(t² − u²) over t leaves a smooth penalty on u, which bends within μ / l1 of zero.
struct Smoothed {
  Smoothed(double u, double l1, double barrier)
      : width(barrier / l1), root(std::sqrt(width * width + u * u)), side(u / (width + root)) {}
  double width, root;
  double side;  ///< its slope over l1
};

}  // namespace

BarrierSteps::BarrierSteps(Objective& objective, std::unique_ptr<NewtonSystem> system, const Point& start,
                           double last_gain)
    : objective_(objective),
      at_(objective.coordinates()),
      system_(std::move(system)),
      inner_(objective.make_point()),
      sparse_(objective.make_point()),
      gradient_(objective.parameter_vector()),
      damping_(objective.parameter_vector()),
      direction_(objective.parameter_vector()),
      change_(objective.margin_vector()),
      sides_(Buffer<double>::zeros(gradient_.size())),
      residual_(kPathResidual) {
  Backend& backend = objective.backend();
  backend.copy(start.parameters, inner_.parameters);
  backend.copy(start.margins, inner_.margins);
  backend.copy(start.gradient, inner_.gradient);
  objective.evaluate_margins(inner_);
  const auto support = std::ranges::count_if(start.parameters, [](double u) { return u != 0; });
  barrier_ = smaller(kFirstShare * start.l1, larger(kFirstGains * last_gain, kLeastFirstShare * start.l1)) /
             static_cast<double>(support);
}

void BarrierSteps::linearise() {
  parallel_elements(gradient_.size(), [&](std::size_t i) {
    const double l1 = at_.l1[i / at_.outputs];
    const double u = inner_.parameters.data()[i];
    gradient_.data()[i] = inner_.gradient.data()[i];
    damping_.data()[i] = 0;
    if (l1 == 0) return;
    const Smoothed at(u, l1, barrier_);
    gradient_.data()[i] += l1 * at.side;
    damping_.data()[i] = l1 * (1 - sides_[i] * u / at.root) / (at.width + at.root);
  });
}

double BarrierSteps::search() {
  objective_.margin_change(direction_, change_);
  const auto slope_at = [&](double step) {
    double slope = 0;
    sum_pieces(gradient_.size(), kPiece, 4 * gradient_.size(), {&slope, 1},
               [&](std::size_t begin, std::size_t end, CompensatedSum* sum) {
                 for (std::size_t i = begin; i < end; ++i) {
                   const std::size_t j = i / at_.outputs;
                   const double move = direction_.data()[i];
                   const double u = inner_.parameters.data()[i] + step * move;
                   const double side = at_.l1[j] > 0 ? Smoothed(u, at_.l1[j], barrier_).side : 0;
                   sum->add(move * (at_.l2[j] * u + at_.l1[j] * side));
                 }
               });
    return slope + objective_.loss({inner_.margins, sparse_.derivative, change_, step, sparse_.margins}).slope;
  };
  const double first = objective_.backend().dot(gradient_, direction_);
  if (!(first < 0)) return 0;
  // The function is convex, so its slope rises.
  double low = 0, low_slope = first, high = 1, high_slope = 0, step = 1;
  for (int trial = 0;; ++trial) {
    if (trial == kMostBarrierTrials) return 0;
    const double slope = slope_at(step);
    if (std::fabs(slope) <= -kBarrierSlopeShare * first || (step == 1 && slope < 0)) break;
    (slope < 0 ? low : high) = step;
    (slope < 0 ? low_slope : high_slope) = slope;
    step = low + (high - low) * larger(smaller(low_slope / (low_slope - high_slope), kLongestTrial), kShortestTrial);
  }
  return step;
}

void BarrierSteps::move_sides() {
  parallel_elements(sides_.size(), [&](std::size_t i) {
    const double l1 = at_.l1[i / at_.outputs];
    if (l1 == 0) return;
    const double wanted =
        Smoothed(inner_.parameters.data()[i], l1, barrier_).side + damping_.data()[i] / l1 * direction_.data()[i];
    sides_[i] = std::clamp(wanted, -1 + kKeptShare * (1 + sides_[i]), 1 - kKeptShare * (1 - sides_[i]));
  });
}

void BarrierSteps::round_to_zeros(double target) {
  parallel_elements(sides_.size(), [&](std::size_t i) {
    const double l1 = at_.l1[i / at_.outputs];
    const double u = inner_.parameters.data()[i];
    const Smoothed at(u, larger(l1, kTiniest), barrier_);
    // The first test asks whether an exact update of this weight alone would give zero.
    const bool vanishes = l1 > 0 && (std::fabs(u) < l1 * (1 - std::fabs(at.side)) ||
                                     (std::fabs(u) < kVanishingWidths * at.width && u * u < kHarmlessShare * target));
    sparse_.parameters.data()[i] = vanishes ? 0 : u;
  });
  objective_.evaluate(sparse_);
}

double BarrierSteps::slack() const {
  double sum = 0;
  for (std::size_t i = 0; i < sides_.size(); ++i) {
    const double l1 = at_.l1[i / at_.outputs];
    const double u = inner_.parameters.data()[i];
    if (l1 > 0) sum += l1 * (std::fabs(u) - u * Smoothed(u, l1, barrier_).side);
  }
  return sum;
}

Progress BarrierSteps::step(Point& best, double target) {
  const Progress stuck{best.value(), std::nullopt, true};
  if (++steps_ > kMostSteps || low_steps_ > kMostLowSteps) return stuck;
  linearise();
  system_->prepare({objective_.curvature(inner_), {}, damping_});
  const double decrement = system_->solve(gradient_, {.relative_residual = residual_}, direction_).decrement;
  const double step = search();
  if (step == 0) return stuck;
  move_sides();
  objective_.backend().assign(inner_.parameters, {{1, inner_.parameters}, {step, direction_}});
  std::swap(inner_.margins, sparse_.margins);
  objective_.evaluate_margins(inner_);
  objective_.differentiate(inner_);
  round_to_zeros(target);
  if (sparse_.value() < best.value()) std::swap(best, sparse_);
  const double excess = best.value() - inner_.value();
  const double own_gap = slack();
  const bool is_low = own_gap + excess < kLowShare * target;
  low_steps_ += is_low ? 1 : 0;
  residual_ = is_low ? kLastBarrierResidual : kPathResidual;
  if (!is_low && step >= kNearlyFullStep && decrement < kMostLag * own_gap) barrier_ *= kFall;
  return {best.value(), GapGuess{excess + guess_gap(objective_, inner_).gap, INFINITY}};
}

}  // namespace sparsefit
