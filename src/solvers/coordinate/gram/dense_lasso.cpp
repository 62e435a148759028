#include "solvers/coordinate/gram/dense_lasso.hpp"

#include <algorithm>
#include <cmath>

#include "linalg/held_newton.hpp"
#include "spec/elastic_net.hpp"

namespace sparsefit {
namespace {

/// Each round but the last few changes the support, and far fewer suffice as a rule.
constexpr int kMostLassoRounds = 60;
/// Sweeps go on while each gains at most this share of the one before, since they then converge by themselves.
constexpr double kFastRate = 0.5;
/// Even slow sweeps settle most signs, for a small part of a factorisation's cost: one per so many weights.
constexpr std::size_t kWeightsPerSweep = 24;
constexpr std::size_t kFewestSweeps = 3;
/// Holding a weight at zero costs two solves. After this share of the support, a new factor is the cheaper.
constexpr std::size_t kWeightsPerHold = 8;
constexpr std::size_t kFewestHolds = 16;
/// A larger matrix leaves the caches, which slows sweeps and solves but not the factorisation.
constexpr std::size_t kCachedWeights = 1000;
/// Steps on the support go on until they have come this near to their goal.
constexpr double kMostWayLeft = 0.5;

/// The values around this one, within the limits, over which an L1 penalty is straight.
Interval smooth_piece(double value, double l1, const Interval& limits) {
  return {l1 > 0 && value > 0 ? larger(limits.lower, 0) : limits.lower,
          l1 > 0 && value < 0 ? smaller(limits.upper, 0) : limits.upper};
}

/// value + step, which lands exactly on an end of the piece if the step was made to reach it.
double step_within(const Interval& piece, double value, double step) {
  return step <= piece.lower - value ? piece.lower
                                     : (step >= piece.upper - value ? piece.upper : piece.clamp(value + step));
}

class ActiveSet {
 public:
  explicit ActiveSet(const DenseLasso& problem)
      : problem_(problem), values_(problem.start), slopes_(problem.gradient) {}

  std::vector<double> run(double share, const std::function<bool()>& should_stop) {
    double total = 0;
    for (int round = 0; round < kMostLassoRounds && !should_stop(); ++round) {
      const double before = total;
      double last = INFINITY;
      for (std::size_t count = 0; round > 0 || !problem_.was_swept; ++count) {
        const double gain = sweep();
        total += gain;
        if (gain <= share * share * total && (gain <= kFastRate * last || round > 0) && (count > 0 || round > 0))
          return values_;
        if (gain >= kFastRate * std::exchange(last, gain) &&
            count >= kFewestSweeps + std::min(values_.size(), kCachedWeights) / kWeightsPerSweep)
          break;
      }
      // Along a dependency, the direction only drops weights at first. Sweeps would bring them all back.
      for (way_left_ = 1; way_left_ > kMostWayLeft && !should_stop();) total += step_on_support();
      if (total - before <= share * total) break;
    }
    return values_;
  }

 private:
  [[nodiscard]] const Interval& limits(std::size_t at) const { return problem_.limits[at]; }
  [[nodiscard]] Interval piece(std::size_t at) const { return smooth_piece(values_[at], problem_.l1[at], limits(at)); }

  void move(std::size_t at, double value) {
    add_scaled(value - values_[at], problem_.hessian[at], slopes_.size(), slopes_.data());
    values_[at] = value;
  }

  double sweep() {
    double gain = 0;
    for (std::size_t at = 0; at < values_.size(); ++at) {
      const double bend = larger(problem_.hessian[at][at], kLeastStiffness);
      const double value = limits(at).clamp(soft_threshold(values_[at] - slopes_[at] / bend, problem_.l1[at] / bend));
      if (value == values_[at]) continue;
      gain += 0.5 * bend * (value - values_[at]) * (value - values_[at]);
      move(at, value);
    }
    return gain;
  }

  /// The Newton step on the support, with no weight going beyond zero or a limit.
  std::vector<double> newton_step(std::span<const std::size_t> support) {
    Box box;
    for (const std::size_t at : support) {
      box.gradient.push_back(slopes_[at] + std::copysign(problem_.l1[at], values_[at]));
      box.lowest.push_back(piece(at).lower - values_[at]);
      box.highest.push_back(piece(at).upper - values_[at]);
    }
    CholeskyFactor factor(problem_.hessian, support, kFlatRidge);
    BoxStep result =
        follow_newton(factor, box, kFewestHolds + std::min(support.size(), kCachedWeights) / kWeightsPerHold);
    way_left_ *= result.way_left;
    return std::move(result.step);
  }

  /// Returns the gain. A step that rounding has spoilt is taken back.
  double step_on_support() {
    std::vector<std::size_t> support;
    for (std::size_t at = 0; at < values_.size(); ++at) {
      if ((values_[at] != 0 || problem_.l1[at] == 0) && !limits(at).is_end(values_[at])) support.push_back(at);
    }
    const std::vector<double> step = newton_step(support);
    std::vector<double> old_values = values_;
    std::vector<double> old_slopes = slopes_;
    for (std::size_t i = 0; i < support.size(); ++i)
      move(support[i], step_within(piece(support[i]), values_[support[i]], step[i]));
    double gain = 0;
    for (const std::size_t at : support) {
      gain -= (values_[at] - old_values[at]) * (slopes_[at] + old_slopes[at]) / 2 +
              problem_.l1[at] * (std::fabs(values_[at]) - std::fabs(old_values[at]));
    }
    if (gain > 0) return gain;
    way_left_ = 0;
    values_ = std::move(old_values);
    slopes_ = std::move(old_slopes);
    return 0;
  }

  const DenseLasso& problem_;
  std::vector<double> values_, slopes_;
  double way_left_ = 1;  ///< the share of the Newton direction that this round has not yet followed
};

}  // namespace

std::vector<double> solve_dense_lasso(const DenseLasso& problem, double share,
                                      const std::function<bool()>& should_stop) {
  return ActiveSet(problem).run(share, should_stop);
}

}  // namespace sparsefit
