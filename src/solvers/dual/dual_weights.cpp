#include "solvers/dual/dual_weights.hpp"

#include <cmath>

#include "runtime/parallel.hpp"

namespace sparsefit {
namespace {

/// The intercept's penalty is this many times weaker than the loss's curvature.
constexpr double kBriskIntercept = 100;
/// A bias with this share of a row's squared norm does not slow the other weights.
constexpr double kBiasShare = 0.01;

}  // namespace

DualWeights::DualWeights(const Objective& objective, ConstSpan start, cpu::DualState& state)
    : problem_(objective.problem()),
      state_(state),
      weights_(Buffer<double>::zeros(start.size())),
      values_(Buffer<double>::in(state.rows.matrix.spill)),
      centres_(start.end() - static_cast<std::ptrdiff_t>(outputs()), start.end()) {
  state.weights = weights_.data();
  state.bias_square = problem_.has_intercept() ? bias_square() : 0;
  std::ranges::copy(centres_, weights_.end() - outputs());
  if (problem_.is_standardized() || problem_.rules().has_factors()) rescale_columns();
  if (objective.penalty().has_corners()) make_rules(objective.penalty());
  for (const std::size_t i : spared_) add(i, centres_.emplace_back(start[i] * unit(i / outputs())));
}

/// Large enough for the intercept not to crawl, and small enough not to slow the other weights.
double DualWeights::bias_square() const {
  const auto rows = static_cast<double>(problem_.rows().matrix.rows);
  const double brisk = state_.l2 * smaller(kBriskIntercept / problem_.targets().null_curvature, rows);
  return larger(kBiasShare * problem_.mean_row_square(), brisk);
}

void DualWeights::rescale_columns() {
  // The features without a penalty together weigh as much in a row as the bias does.
  const double share = static_cast<double>(problem_.rules().spared()) / bias_square();
  for (std::size_t j = 0; j < problem_.features(); ++j) {
    const bool is_spared = problem_.rules().factor(j) == 0;
    const double own = is_spared ? std::sqrt(share * problem_.moments(j).mean_square()) : problem_.ridge_unit(j);
    units_.push_back(own > 0 ? own : 1);
    for (std::size_t k = 0; k < outputs() && is_spared; ++k) spared_.push_back(j * outputs() + k);
  }
  SparseView& matrix = state_.rows.matrix;
  values_.resize(matrix.nonzeros());
  matrix.with_values([&](auto values) {
    parallel_elements(values_.size(), [&](std::size_t e) { values_[e] = values[e] / units_[matrix.indices[e]]; });
  });
  matrix.values = values_.data();
  matrix.type = ValueType::doubles;
  matrix.paged = 0;  // the copy is not part of the file
}

void DualWeights::make_rules(const Penalty& penalty) {
  for (std::size_t j = 0; j < problem_.features(); ++j) {
    const Interval limits = problem_.rules().limits(j);
    const double l1 = penalty.l1 * problem_.rules().factor(j) * problem_.penalty_unit(j) / unit(j);
    weights_[j] =
        rules_.emplace_back(cpu::WeightRule{l1 / state_.l2, {limits.lower * unit(j), limits.upper * unit(j)}})(0);
  }
  state_.rules = rules_.data();
  state_.sums = (sums_ = Buffer<double>::zeros(rules_.size())).data();
}

void DualWeights::add(std::size_t i, double amount) {
  weights_[i] = rules_.empty() ? weights_[i] + amount : rules_[i](sums_[i] += amount);
}

double DualWeights::adopt(ConstSpan product, ConstSpan start) {
  const std::size_t count = problem_.features() * outputs();
  double along = 0;
  double square = 0;
  for (std::size_t i = 0; i < count; ++i) {
    weights_[i] = product[i] / (-state_.l2 * unit(i / outputs()));
    along += weights_[i] * start[i] * unit(i / outputs());
    square += weights_[i] * weights_[i];
  }
  const double shrink = along > 0 ? smaller(along / square, 1) : 0;
  for (std::size_t i = 0; i < count; ++i) weights_[i] *= shrink;
  for (std::size_t i = count; i < weights_.size(); ++i)
    weights_[i] -= shrink * state_.bias_square / state_.l2 * product[i];
  return shrink;
}

double DualWeights::move_centres() {
  double cost = 0;
  for (std::size_t k = 0; k < outputs() && problem_.has_intercept(); ++k) {
    double& intercept = weights_[problem_.features() * outputs() + k];
    const double move = intercept - std::exchange(centres_[k], intercept);
    intercept += move;
    // A piecewise loss may not feel the move until it has gone on for a while.
    const double own = state_.rows.traits().is_piecewise ? state_.bias_square : 0;
    cost += 0.5 * std::pow(move / state_.bias_square, 2) * state_.l2 * (problem_.square_of_mean_row() + own);
  }
  for (std::size_t at = 0; at < spared_.size(); ++at) {
    const double move = weights_[spared_[at]] - std::exchange(centres_[outputs() + at], weights_[spared_[at]]);
    add(spared_[at], move);
    cost += 0.5 * state_.l2 * move * move;
  }
  return cost;
}

void DualWeights::write(Span out) const {
  std::ranges::copy(weights_, out.begin());
  for (std::size_t i = 0; i < units_.size() * outputs(); ++i) out[i] /= units_[i / outputs()];
  for (std::size_t j = 0; j < rules_.size(); ++j) {
    const Interval limits = problem_.rules().limits(j);
    if (rules_[j].limits.is_end(weights_[j]))
      out[j] = weights_[j] <= rules_[j].limits.lower ? limits.lower : limits.upper;
  }
}

}  // namespace sparsefit
