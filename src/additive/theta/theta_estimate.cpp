#include "additive/theta/theta_estimate.hpp"

#include <array>

#include "linalg/piecewise.hpp"
#include "spec/loss/negative_binomial.hpp"

namespace sparsefit {
namespace {

/// θ stops at so many times the mean count, where it adds a millionth to the variance.
constexpr double kPoissonThetaPerCount = 1e6;
constexpr int kMostThetaSteps = 100;
/// Of log θ. What a Newton step leaves is about its square.
constexpr double kSettledThetaStep = 1e-6;
constexpr double kLongestThetaStep = 2;

/// A function's first two derivatives.
struct Bending {
  double slope = 0, curvature = 0;
};

/// ψ(x) − log x and its derivative, by the recurrence of ψ and then by its asymptotic series.
Bending digamma_less_log(double x) {
  constexpr double kSeriesStart = 10;
  const double start = x;
  Bending own;
  while (x < kSeriesStart) {
    const double inverse = 1 / x++;
    own = {own.slope - inverse, own.curvature + inverse * inverse};
  }
  if (x != start) own = {own.slope + std::log(x / start), own.curvature + 1 / x - 1 / start};
  const double r = 1 / x;
  const double s = r * r;
  return {own.slope - r / 2 - s * (1.0 / 12 - s * (1.0 / 120 - s * (1.0 / 252 - s * (1.0 / 240 - s / 132)))),
          own.curvature + s / 2 + s * r * (1.0 / 6 - s * (1.0 / 30 - s * (1.0 / 42 - s * (1.0 / 30 - s * 5 / 66))))};
}

/// Of the mean log-likelihood in log θ. With d = (y − μ) / (μ + θ), a row's slope in θ is log(1 + d) − d plus the
/// rise of ψ − log from θ to y + θ. In that form its terms do not cancel for a large θ.
Bending likelihood_in_log_theta(Cluster& cluster, const FittedCounts& rows, double theta) {
  constexpr std::size_t kWorkPerRow = 32;
  const Bending at_theta = digamma_less_log(theta);
  const std::size_t count = rows.counts.size();
  std::array<double, 2> sums{};
  sum_pieces(count, kPiece, kWorkPerRow * count, sums, [&](std::size_t begin, std::size_t end, auto* totals) {
    for (std::size_t row = begin; row < end; ++row) {
      if (rows.weights[row] == 0) continue;
      const double y = rows.counts[row];
      const double spread = rows.means[row] + theta;
      const double d = (y - rows.means[row]) / spread;
      const double log_ratio = d > -0.5 ? std::log1p(d) : std::log((y + theta) / spread);
      const Bending at_sum = y == 0 ? at_theta : digamma_less_log(y + theta);
      totals[0].add(rows.weights[row] * (log_ratio - d + (at_sum.slope - at_theta.slope)));
      totals[1].add(rows.weights[row] * (d * d / (y + theta) + (at_sum.curvature - at_theta.curvature)));
    }
  });
  cluster.sum(sums);
  return {theta * sums[0], theta * (sums[0] + theta * sums[1])};
}

}  // namespace

ThetaEstimate estimate_theta(Cluster& cluster, const FittedCounts& rows, double start) {
  CompensatedSum mean;
  for (std::size_t row = 0; row < rows.counts.size(); ++row) mean.add(rows.weights[row] * rows.counts[row]);
  const double least = NegativeBinomial::kLeastTheta;
  const double largest =
      smaller(kPoissonThetaPerCount * larger(cluster.total(mean.value()), 1), NegativeBinomial::kLargestTheta);
  ThetaEstimate found{std::clamp(start, least, largest)};
  // Newton's method, kept between the nearest points at which the likelihood rose and fell.
  double rising = 0;
  double falling = INFINITY;
  for (int round = 0; round < kMostThetaSteps; ++round) {
    const auto [slope, curvature] = likelihood_in_log_theta(cluster, rows, found.theta);
    (slope > 0 ? rising : falling) = found.theta;
    const double newton = curvature < 0 ? -slope / curvature : std::copysign(kLongestThetaStep, slope);
    double next = found.theta * std::exp(std::clamp(newton, -kLongestThetaStep, kLongestThetaStep));
    if (next < rising || next > falling) next = std::sqrt(rising * falling);
    next = std::clamp(next, least, largest);
    const double step = std::log(next / std::exchange(found.theta, next));
    found.gain += slope * step / 2;
    if (!(std::fabs(step) > kSettledThetaStep)) break;
  }
  found.is_poisson = found.theta == largest;
  return found;
}

}  // namespace sparsefit
