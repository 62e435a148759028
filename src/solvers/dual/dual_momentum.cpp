#include "solvers/dual/dual_momentum.hpp"

#include <cmath>

#include "runtime/parallel.hpp"

namespace sparsefit {
namespace {

/// The slowest direction has the curvature 1 / (1 + stiffness). Damping by this share of its root is about critical.
constexpr double kDamping = 0.8;
/// Measured on text with repeated rows, where the slowest direction is as slow as it can be.
constexpr double kEpochsPerRoot = 9;

void carry_on(double share, double* values, Buffer<double>& earlier) {
  parallel_elements(earlier.size(), [&](std::size_t i) {
    const double move = values[i] - earlier[i];
    earlier[i] = values[i];
    values[i] += share * move;
  });
}

}  // namespace

DualMomentum::DualMomentum(const cpu::DualState& state, double stiffness)
    : state_(state),
      largest_share_(2 / (1 + kDamping / std::sqrt(1 + stiffness)) - 1),
      slopes_(ConstSpan(state.slopes, state.rows.matrix.rows)),
      weights_(ConstSpan(state.weights, state.rows.parameter_count())),
      starting_slopes_(ConstSpan(slopes_)) {}

double DualMomentum::most_epochs(double stiffness) { return kEpochsPerRoot * std::sqrt(1 + stiffness); }

bool DualMomentum::has_overshot() const {
  double along = 0;
  for (std::size_t row = 0; row < slopes_.size(); ++row) {
    const double weight = state_.rows.weights[row];
    const double curvature = weight * (state_.l2 + weight * state_.norms[row]);
    along += curvature * (state_.slopes[row] - starting_slopes_[row]) * (state_.slopes[row] - slopes_[row]);
  }
  return along < 0;
}

void DualMomentum::extrapolate(double centre) {
  if (has_overshot()) age_ = 0;
  const double share = smaller(age_ / (age_ + 3), largest_share_);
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
