#include "objective/gap/duality_gap.hpp"

#include <algorithm>
#include <cmath>
#include <numeric>

namespace sparsefit {
namespace {

/// The residual enters squared, so this share is its rounding.
constexpr double kNegligibleShare = 1e-30;
/// The intercepts' Hessian is its diagonal but for a few eigenvalues, so this is ample.
constexpr std::size_t kMostRounds = 200;
/// A longer step lies along a direction without curvature.
constexpr double kLongestStep = 1e12;

/// A fit that must end may still spend this many multiplications, a few tenths of a second, on balancing its last gap.
constexpr std::uint64_t kWorkAfterStop = 100'000'000;

/// The share of the target that an imbalance may take.
constexpr double kImbalanceShare = 0.05;

/// The lesser gap of PenaltyGap's two tallies. `of_loss(shrink)` is the rows' part at shrink · θ. A weight's part is
/// convex in v and is R(u) at v = 0, so at shrink · v it lies below the line between the two.
double least_gap(const OperationSums& sums, const Point& point, const std::function<double(double)>& of_loss) {
  double gap = INFINITY;
  double last_shrink = NAN;
  for (const std::size_t tally : {PenaltyGap::l2_first, PenaltyGap::l1_first}) {
    const double shrink = 1 / larger(sums[PenaltyGap::l2_first_excess + tally], 1);
    const double of_penalty = (1 - shrink) * (point.l1 + point.l2) + shrink * sums[tally];
    // At one shrink, the first tally is never the larger.
    if (!(of_penalty >= gap) && shrink != std::exchange(last_shrink, shrink))
      gap = smaller(of_penalty + of_loss(shrink), gap);
  }
  return gap;
}

double inner(const std::vector<double>& a, const std::vector<double>& b) {
  return std::inner_product(a.begin(), a.end(), b.begin(), 0.0);
}

}  // namespace

GapGuess guess_gap(Objective& objective, const Point& point) {
  const OperationSums sums = objective.backend().run(
      PenaltyGap{{objective.coordinates()}, point.parameters.data(), point.gradient.data(), 1, 0});
  const auto of_loss = [&](double shrink) { return (1 - shrink) * (1 - shrink) * point.loss; };
  const double gap = objective.is_certifiable() ? least_gap(sums, point, of_loss) : INFINITY;
  return {smaller(gap + sums[PenaltyGap::imbalance], point.value()),
          sums[PenaltyGap::stationarity] + sums[PenaltyGap::imbalance]};
}

DualityGap::DualityGap(Objective& objective)
    : objective_(objective),
      dual_(objective.margin_vector()),
      scratch_(objective.margin_vector()),
      gradient_(objective.parameter_vector()),
      shift_(objective.backend().allocate(objective.problem().outputs())) {
  if (objective.is_certifiable() && (objective.free_features() > 0 || objective.rows().traits().is_piecewise))
    free_.emplace(objective);
}

void DualityGap::apply_mobility(const std::vector<double>& shift) {
  objective_.backend().upload(shift, shift_);
  const double* mobility = shift.size() > 1 ? dual_.data() : scratch_.data();
  objective_.backend().run(ApplyCurvature{{objective_.rows()}, mobility, shift_.data(), 0, scratch_.data()});
}

bool DualityGap::balance(ConstSpan margins) {
  const std::size_t outputs = shift_.size();
  const RowFacts rows = objective_.rows();
  std::vector<double> residual = objective_.column_totals(dual_);
  if (outputs > 1) {
    objective_.backend().run(CurvatureDiagonal{rows, dual_.data(), scratch_.data()});
  } else {
    objective_.backend().run(RowCurvature{{rows}, margins.data(), dual_.data(), true, scratch_.data()});
  }
  const std::vector<double> diagonal = objective_.column_totals(scratch_);

  // Conjugate gradients on the intercepts' Hessian, which for one output is its diagonal.
  std::vector<double> shift(outputs);
  std::vector<double> direction(outputs);
  std::vector<double> scaled(outputs);
  const double negligible = kNegligibleShare * std::accumulate(diagonal.begin(), diagonal.end(), 0.0);
  const std::uint64_t work = objective_.problem().data().total_rows * outputs;
  double previous = 1;
  for (std::size_t round = 0; round < std::min<std::size_t>(2 * outputs, kMostRounds); ++round) {
    for (std::size_t k = 0; k < outputs; ++k) scaled[k] = diagonal[k] > 0 ? residual[k] / diagonal[k] : 0;
    const double size = inner(residual, scaled);
    if (size <= negligible) break;
    if (round * work > kWorkAfterStop && objective_.should_stop()) return false;
    for (std::size_t k = 0; k < outputs; ++k) direction[k] = scaled[k] + size / previous * direction[k];
    previous = size;
    std::vector<double> product{diagonal[0] * direction[0]};
    if (outputs > 1) {
      apply_mobility(direction);
      product = objective_.column_totals(scratch_);
    }
    const double step = size / inner(direction, product);
    if (!(step > 0 && step < kLongestStep)) break;  // only the common shift is left, which changes nothing
    for (std::size_t k = 0; k < outputs; ++k) {
      shift[k] += step * direction[k];
      residual[k] -= step * product[k];
    }
  }

  // Each probability is scaled by at least 1 − range.
  const auto [lowest, highest] = std::ranges::minmax(shift);
  const double range = outputs == 1 ? std::fabs(lowest) : highest - lowest;
  if (!rows.traits().is_quadratic && !rows.traits().is_piecewise && !(range < 1)) return false;
  for (double& part : shift) part = -part;
  apply_mobility(shift);
  if (rows.traits().is_piecewise) {
    objective_.backend().run(MoveDual{{rows}, scratch_.data(), dual_.data()});
  } else {
    objective_.backend().assign(dual_, {{1, dual_}, {1, scratch_}});
  }
  return true;
}

double DualityGap::bound(const Point& point, const DualSource& source, double target) {
  const double value = point.value();
  if (!objective_.is_certifiable()) return value;
  Backend& backend = objective_.backend();
  const ConstSpan margins = source.margins.empty() ? point.margins : source.margins;
  if (source.margins.empty()) {
    backend.copy(source.theta.empty() ? point.derivative : source.theta, dual_);
  } else {
    objective_.loss({margins, dual_});
  }
  if (objective_.problem().has_intercept() && !balance(margins)) return value;
  objective_.pull_back(dual_, point.parameters, 0, gradient_);
  const double hidden = free_ ? free_->run(point, margins, kImbalanceShare * target, dual_, gradient_) : 0;

  const auto divergence = [&](double shrink) {
    return objective_.sum_rows(
        Divergence{{objective_.rows()}, point.margins.data(), point.derivative.data(), dual_.data(), shrink});
  };
  const OperationSums whole = divergence(1);
  const double noise = kValueRounding * std::sqrt(whole[1]) * objective_.column_norm();  // in an entry of v
  const OperationSums sums =
      backend.run(PenaltyGap{{objective_.coordinates()}, point.parameters.data(), gradient_.data(), 0, noise});

  double gap = least_gap(sums, point, [&](double shrink) { return (shrink == 1 ? whole : divergence(shrink))[0]; });
  if (!std::isfinite(gap + hidden)) return value;  // something overflowed
  // What balance() left over acts on the distance to the best intercepts, itself at most about √gap.
  const double leftover =
      free_ ? hidden : 4 * std::sqrt(sums[PenaltyGap::imbalance] * larger(gap, 0)) + sums[PenaltyGap::imbalance];
  gap = larger(gap, 0) + leftover + kValueRounding / 2 * value;
  return gap < value ? gap : value;
}

}  // namespace sparsefit
