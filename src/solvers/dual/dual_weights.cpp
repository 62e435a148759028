#include "solvers/dual/dual_weights.hpp"

#include <cmath>

#include "runtime/parallel.hpp"

namespace sparsefit {
namespace {

/// The intercept's penalty is this many times weaker than the loss's curvature.
constexpr double kBriskIntercept = 100;
/// A bias with this share of a row's squared norm does not slow the other weights.
constexpr double kBiasShare = 0.01;

/// A column is heavy if its mean square is so many times that of all smaller ones together.
constexpr double kHeavyMultiple = 10;
/// None is looked for unless one column has this share of a row's squared norm.
constexpr double kLeastHeavyShare = 0.02;

double column_size(const Problem& problem, std::size_t j) {
  return problem.ridge_unit(j) > 0 ? problem.moments(j).mean_square() / std::pow(problem.ridge_unit(j), 2) : INFINITY;
}

/// The mean squared norm of a row without its heavy columns, such as a year among indicators. Those would shorten every
/// step, and only under a piecewise loss is there no better solver for such data.
double light_square(const Problem& problem) {
  if (!problem.rows().traits().is_piecewise) return problem.mean_row_square();
  double largest = 0;
  for (std::size_t j = 0; j < problem.features(); ++j) {
    if (problem.ridge_unit(j) > 0) largest = larger(largest, column_size(problem, j));
  }
  if (largest < kLeastHeavyShare * problem.mean_row_square()) return problem.mean_row_square();
  std::vector<double> sizes(problem.features());
  for (std::size_t j = 0; j < sizes.size(); ++j) sizes[j] = column_size(problem, j);
  std::ranges::sort(sizes);
  double sum = 0;
  for (std::size_t rank = 0; rank < sizes.size() && std::isfinite(sizes[rank]); sum += sizes[rank++]) {
    if (2 * rank > sizes.size() && sum > 0 && sizes[rank] > kHeavyMultiple * sum) break;
  }
  return sum;
}

/// The loss holds a common column's weight so firmly that a tether of a fiftieth of that hardly slows it.
double common_unit(const Problem& problem, double l2, std::size_t j) {
  constexpr double kCurvaturePerTether = 50;
  const double curvature = problem.targets().null_curvature * problem.moments(j).mean_square();
  return larger(problem.ridge_unit(j), std::sqrt(curvature / (kCurvaturePerTether * l2)));
}

/// Whether such tethers leave the rows far less in common, as they do on a table. Smooth losses have Newton's method.
bool gains_by_tethers(const Problem& problem, double l2, double light_square) {
  if (!problem.rows().traits().has_kink) return false;
  double left = 0;
  for (std::size_t j = 0; j < problem.features(); ++j) {
    if (column_size(problem, j) <= kHeavyMultiple * light_square)
      left += problem.moments(j).mean_square() / std::pow(common_unit(problem, l2, j), 2);
  }
  return 2 * left < light_square;
}

}  // namespace

DualWeights::DualWeights(const Objective& objective, ConstSpan start, DualState& state)
    : problem_(objective.problem()),
      state_(state),
      light_square_(light_square(problem_)),
      tethers_common_(gains_by_tethers(problem_, state.l2, light_square_)),
      weights_(Buffer<double>::zeros(start.size())),
      values_(Buffer<double>::in(state.rows.matrix.spill)),
      centres_(start.end() - static_cast<std::ptrdiff_t>(outputs()), start.end()) {
  state.weights = weights_.data();
  state.bias_square = problem_.has_intercept() ? bias_square() : 0;
  std::ranges::copy(centres_, weights_.end() - outputs());
  if (tethers_common_ || problem_.is_standardized() || problem_.rules().has_factors() ||
      kHeavyMultiple * light_square_ < problem_.mean_row_square())
    rescale_columns();
  if (objective.penalty().has_corners()) make_rules(objective.penalty());
  for (const auto& [i, share] : tethered_) add(i, share * centres_.emplace_back(start[i] * unit(i / outputs())));
}

/// Large enough for the intercept not to crawl, and small enough not to slow the other weights.
double DualWeights::bias_square() const {
  const auto rows = static_cast<double>(problem_.data().total_rows);
  const double brisk = state_.l2 * smaller(kBriskIntercept / problem_.targets().null_curvature, rows);
  return larger(kBiasShare * light_square_, brisk);
}

void DualWeights::rescale_columns() {
  const auto is_heavy = [&](std::size_t j) { return !(column_size(problem_, j) <= kHeavyMultiple * light_square_); };
  double heavy = 0;
  for (std::size_t j = 0; j < problem_.features(); ++j) heavy += is_heavy(j) ? 1 : 0;
  // Together they weigh as much in a row as the bias does.
  const double share = heavy / bias_square();
  for (std::size_t j = 0; j < problem_.features(); ++j) {
    const double ridge = problem_.ridge_unit(j);
    const double light = tethers_common_ ? common_unit(problem_, state_.l2, j) : ridge;
    const double own = is_heavy(j) ? larger(std::sqrt(share * problem_.moments(j).mean_square()), ridge) : light;
    units_.push_back(own > 0 ? own : 1);
    for (std::size_t k = 0; k < outputs() && (is_heavy(j) || own > ridge); ++k)
      tethered_.push_back({j * outputs() + k, 1 - std::pow(ridge / units_[j], 2)});
  }
  SparseView matrix = state_.rows.matrix.sparse;
  values_.resize(matrix.nonzeros());
  matrix.with_values([&](auto values) {
    parallel_elements(values_.size(), [&](std::size_t e) { values_[e] = values[e] / units_[matrix.indices[e]]; });
  });
  matrix.values = values_.data();
  matrix.type = ValueType::doubles;
  matrix.paged = 0;  // the copy is not part of the file
  state_.rows.matrix = matrix;
}

void DualWeights::make_rules(const Penalty& penalty) {
  for (std::size_t j = 0; j < problem_.features(); ++j) {
    const Interval limits = problem_.rules().limits(j);
    const double l1 = penalty.l1 * problem_.lasso_unit(j) / unit(j);
    weights_[j] = rules_.emplace_back(WeightRule{l1 / state_.l2, {limits.lower * unit(j), limits.upper * unit(j)}})(0);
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

void DualWeights::average(Objective& objective, std::size_t features) {
  for (const Span part : {Span(weights_).first(features * outputs()), Span(weights_).last(outputs())}) {
    objective.sum_over_ranks(part);
    objective.backend().assign(part, {{1 / state_.ranks, part}});
  }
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
  for (std::size_t at = 0; at < tethered_.size(); ++at) {
    const auto [i, share] = tethered_[at];
    const double move = weights_[i] - std::exchange(centres_[outputs() + at], weights_[i]);
    add(i, share * move);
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
