#include "solvers/dual/dual_momentum.hpp"

#include <algorithm>
#include <cmath>
#include <numeric>

#include "runtime/parallel.hpp"

namespace sparsefit {
namespace {

/// The slowest direction has the curvature 1 / (1 + stiffness). Damping by this share of its root is about critical.
constexpr double kDamping = 0.8;
/// Measured on text with repeated rows, where the slowest direction is as slow as it can be.
constexpr double kEpochsPerRoot = 9;
/// That figure is given up after so many times as long, and does not hold where a few rows dwarf the others.
constexpr double kMostMomentumOverrun = 1.5;
constexpr double kMostMeanOverMedian = 3;
/// The gap swings by less than this factor while momentum works.
constexpr double kRunawayRise = 10;

void carry_on(double share, double* values, Buffer<double>& earlier) {
  parallel_elements(earlier.size(), [&](std::size_t i) {
    const double move = values[i] - earlier[i];
    earlier[i] = values[i];
    values[i] += share * move;
  });
}

}  // namespace

DualMomentum::DualMomentum(const DualState& state)
    : state_(state),
      slopes_(ConstSpan(state.slopes, state.rows.matrix.rows)),
      weights_(ConstSpan(state.weights, state.rows.parameter_count())),
      starting_slopes_(ConstSpan(slopes_)) {
  std::vector<double> stiffnesses;
  for (std::size_t row = 0; row < slopes_.size(); ++row) {
    const double weight = state.rows.weights[row];
    if (weight > 0) stiffnesses.push_back(weight * larger(state.norms[row], 0) / state.l2);
  }
  const double mean =
      std::accumulate(stiffnesses.begin(), stiffnesses.end(), 0.0) / static_cast<double>(stiffnesses.size());
  const auto middle = stiffnesses.begin() + std::ssize(stiffnesses) / 2;
  std::ranges::nth_element(stiffnesses, middle);
  stiffness_ = *middle;
  are_rows_even_ = mean <= kMostMeanOverMedian * stiffness_;
}

bool DualMomentum::promises_end_within(double epochs) const {
  const double most_epochs = kEpochsPerRoot * std::sqrt(1 + stiffness_);
  return are_rows_even_ && !has_run_away_ && most_epochs < epochs && epochs_ < kMostMomentumOverrun * most_epochs;
}

bool DualMomentum::has_overshot() const {
  double along = 0;
  for (std::size_t row = 0; row < slopes_.size(); ++row) {
    const double weight = state_.rows.weights[row];
    const double curvature = weight * (state_.l2 + weight * state_.norms[row]);
    along += curvature * (state_.slopes[row] - starting_slopes_[row]) * (state_.slopes[row] - slopes_[row]);
  }
  return along < 0;
}

void DualMomentum::extrapolate(double centre, double last_gap) {
  ++epochs_;
  least_gap_ = smaller(least_gap_, last_gap);
  has_run_away_ = has_run_away_ || last_gap > kRunawayRise * least_gap_;
  if (has_run_away_) return;
  if (has_overshot()) age_ = 0;
  const double share = smaller(age_ / (age_ + 3), 2 / (1 + kDamping / std::sqrt(1 + stiffness_)) - 1);
  ++age_;
  carry_on(share, state_.slopes, slopes_);
  double& intercept = state_.weights[weights_.size() - 1];
  intercept -= centre;
  carry_on(share, state_.weights, weights_);
  intercept += centre;
  std::copy_n(state_.slopes, slopes_.size(), starting_slopes_.data());
  std::copy_n(state_.slopes, slopes_.size(), state_.margins);
}

}  // namespace sparsefit
