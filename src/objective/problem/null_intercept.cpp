#include "objective/problem/null_intercept.hpp"

#include <cfloat>

#include "backend/cpu/arrays/loss_kernels.hpp"
#include "linalg/piecewise.hpp"

namespace sparsefit {
namespace {

/// Bisection alone would end within these.
constexpr int kMostInterceptRounds = 2500;
/// A Newton step that would gain this share of the loss is rounding.
constexpr double kNegligibleGain = 1e-29;
/// A longer first Newton step is not trusted. Margins are of order 1.
constexpr double kLongestNewtonStep = 8;
/// Until the minimum is bracketed, the steps that replace Newton's grow by this factor.
constexpr double kReachGrowth = 4;
/// One such step in so many bisects, since the tangents may creep along one end of the bracket.
constexpr int kStepsPerBisection = 4;
constexpr std::size_t kRowsAtOnce = 1024;

/// Where the tangents at the ends of a bracket cross. For a piecewise linear loss, that soon hits the kink.
double crossing(const InterceptSums& low, const InterceptSums& high) {
  return low.intercept +
         (high.value - low.value - high.slope * (high.intercept - low.intercept)) / (low.slope - high.slope);
}

}  // namespace

InterceptSums sums_at_intercept(Cluster& cluster, const RowFacts& rows, double intercept) {
  std::array<double, 4> sums{};
  sum_pieces(rows.rows, kPiece, 4 * rows.rows, sums, [&](std::size_t begin, std::size_t end, auto* totals) {
    const std::vector<double> ones(std::min(kRowsAtOnce, end - begin), 1);
    std::vector<double> margins(ones.size());
    std::vector<double> derivative(ones.size());
    for (; begin < end; begin += kRowsAtOnce) {
      const std::size_t count = std::min(kRowsAtOnce, end - begin);
      for (std::size_t at = 0; at < count; ++at) margins[at] = rows.origins == nullptr ? 0 : -rows.origins[begin + at];
      const RowFacts block{count, 1, rows.loss, rows.targets + begin, rows.weights + begin};
      const LossSums found = cpu::loss(block, {margins, derivative, ones, intercept, margins});
      double square = 0;
      for (std::size_t at = 0; at < count && rows.traits().is_piecewise; ++at)
        square += derivative[at] * (derivative[at] / larger(block.weights[at], kTiniest));
      std::size_t place = 0;
      for (const double part : {found.value, found.slope, found.curvature, square}) totals[place++].add(part);
    }
  });
  cluster.sum(sums);
  return {{sums[0], sums[1], sums[2]}, intercept, sums[3]};
}

InterceptSums fit_intercept(Cluster& cluster, const RowFacts& rows, double guess) {
  InterceptSums low{{INFINITY, -INFINITY}, -INFINITY};
  InterceptSums high{{INFINITY, INFINITY}, INFINITY};
  double longest = kLongestNewtonStep;
  double reach = 1 / kReachGrowth;
  for (int round = 0;; ++round) {
    const InterceptSums here = sums_at_intercept(cluster, rows, guess);
    if (std::fabs(here.slope) <= std::sqrt(kNegligibleGain * here.curvature) * std::sqrt(here.value)) return here;
    (here.slope < 0 ? low : high) = here;
    const bool by_slope = here.curvature > 0 && std::fabs(high.value - low.value) <= 16 * DBL_EPSILON * here.value;
    const InterceptSums best = (by_slope ? -low.slope < high.slope : low.value < high.value) ? low : high;
    const auto is_inside = [&] { return guess > low.intercept && guess < high.intercept; };
    const double newton = -best.slope / best.curvature;
    guess = best.intercept + newton;
    if (guess == best.intercept || round == kMostInterceptRounds) return best;
    if (std::fabs(newton) < std::exchange(longest, std::fabs(newton) / 2) && is_inside()) continue;
    if (std::isinf(high.intercept - low.intercept)) {
      guess = best.intercept - std::copysign(reach *= kReachGrowth, best.slope);
      continue;
    }
    guess = crossing(low, high);
    const double floor = low.value + low.slope * (guess - low.intercept);
    if (rows.traits().has_kink && best.value - floor <= 4 * DBL_EPSILON * best.value) return best;
    if (round % kStepsPerBisection == 0 || !is_inside()) guess = low.intercept + (high.intercept - low.intercept) / 2;
    if (!is_inside()) return best;
  }
}

}  // namespace sparsefit
