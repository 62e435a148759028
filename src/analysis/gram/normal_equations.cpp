#include "analysis/gram/normal_equations.hpp"

#include <cfloat>
#include <cmath>

#include "linalg/costs.hpp"
#include "solvers/coordinate/gram/dense_lasso.hpp"

namespace sparsefit {
namespace {

/// What is left of a column must be this share of its mean square, to keep half of the digits.
constexpr double kLeastPivot = 1e-8;
/// A warm solve needs one or two. After so many, rounding is in the way.
constexpr std::int64_t kMostGramRounds = 30;
/// See solve_dense_lasso.
constexpr double kShareOfRound = 1e-3;
/// As in any fit, the gap must also be small beside the gain over the null model. This much of the objective is none.
constexpr double kLeastGain = 1e-9;

double sum_of_sizes(std::span<const double> values) {
  double sum = 0;
  for (const double value : values) sum += std::fabs(value);
  return sum;
}

}  // namespace

std::optional<SymmetricMatrix> gram_with_constant(const Problem& problem, std::span<const double> weights) {
  std::vector<GramColumn> columns;
  for (std::uint32_t j = 0; j <= problem.features(); ++j) columns.push_back(problem.gram_column(j, 1, 0));
  auto sums = gram(problem.rows().matrix, columns, {.weights = weights, .is_due = problem.context().cancelled});
  if (sums) sums->mirror();
  return sums;
}

double rounding_of_sums(std::size_t rows) { return DBL_EPSILON * (16 + std::sqrt(static_cast<double>(rows))); }

std::optional<NormalEquations> NormalEquations::of(const Problem& problem, const FitOptions& options,
                                                   const SymmetricMatrix& sums) {
  NormalEquations made(problem, options);
  if (!made.choose_columns(sums) || !made.eliminate(sums)) return std::nullopt;
  made.find_heirs();
  return made;
}

bool NormalEquations::choose_columns(const SymmetricMatrix& sums) {
  const std::size_t constant = problem_->features();
  total_weight_ = sums[constant][constant];
  const std::vector<bool> is_standardized = standardized_columns(problem_->data(), *options_);
  if (problem_->has_intercept()) columns_.push_back({constant, 1});
  for (std::size_t j = 0; j < constant; ++j) {
    const bool is_constant = problem_->moments(j).variance == 0;
    if (sums[j][j] == 0 || (is_constant && problem_->has_intercept())) continue;
    const double square = sums[j][j] / total_weight_;
    const double variance = square - std::pow(sums[j][constant] / total_weight_, 2);
    const bool is_measured = is_standardized[j] && !is_constant;
    if (!std::isnormal(square) || (is_measured && variance < kLeastPivot * square)) return false;
    const double unit = (is_measured ? std::sqrt(variance) : problem_->penalty_unit(j)) / std::sqrt(square);
    const TermPenalty factors = problem_->rules().factors(j);
    columns_.push_back({j, std::sqrt(square), factors.l1 * unit, factors.l2 * unit * unit});
  }
  const auto rest = std::ranges::stable_partition(columns_, [](const Column& column) { return column.l1 == 0; });
  free_ = columns_.size() - rest.size();
  return std::isnormal(total_weight_);
}

bool NormalEquations::eliminate(const SymmetricMatrix& sums) {
  const std::size_t size = columns_.size();
  matrix_ = SymmetricMatrix(size);
  std::vector<double> scales;
  scales.reserve(columns_.size());
  for (const Column& column : columns_) scales.push_back(1 / (column.size * std::sqrt(total_weight_)));
  for (std::size_t i = 0; i < size; ++i) {
    const double* from = sums[columns_[i].index];
    for (std::size_t j = 0; j < size; ++j) matrix_[i][j] = from[columns_[j].index] * scales[i] * scales[j];
    for (std::size_t k = 0; k < std::min(i, free_); ++k)
      add_scaled(-matrix_[k][i] / matrix_[k][k], matrix_[k], size, matrix_[i]);
    if (!(matrix_[i][i] >= kLeastPivot)) return false;
  }
  return true;
}

// Held-out rows may tell twins apart, so the heir is that of a single fit; see thin_out_weights.
void NormalEquations::find_heirs() {
  constexpr double kTwinShare = 1e-12;
  const auto price = [&](std::size_t at) { return penalised(at).l1 / std::sqrt(row(at)[at]); };
  const auto rank = [&](std::size_t at) {
    return std::pair(problem_->occurrences(penalised(at).index), problem_->data().features.ids[penalised(at).index]);
  };
  for (std::size_t a = 0; a < count(); ++a) {
    for (std::size_t b = 0; b < a; ++b) {
      if (row(a)[b] * row(a)[b] < (1 - kTwinShare) * row(a)[a] * row(b)[b]) continue;
      const bool is_tie = std::fabs(price(a) - price(b)) <= kTwinShare * price(a);
      columns_[free_ + ((is_tie ? rank(a) < rank(b) : price(a) < price(b)) ? b : a)].has_heir = true;
    }
  }
}

NormalEquations::State NormalEquations::start(std::span<const double> products, double square) const {
  State state{{}, square / total_weight_, std::sqrt(square / total_weight_), std::vector<double>(count())};
  for (const Column& column : columns_) state.products.push_back(products[column.index] / total_weight_ / column.size);
  for (std::size_t k = 0; k < free_; ++k) {
    const double value = state.products[k] / matrix_[k][k];
    state.null_square -= value * state.products[k];
    add_scaled(-value, matrix_[k] + k + 1, columns_.size() - k - 1, state.products.data() + k + 1);
  }
  return state;
}

void NormalEquations::prepare(std::span<const Penalty> penalties) {
  constexpr std::size_t kSolvesPerTridiagonal = 8;  // a Cholesky factor costs about that much less
  if (every_ridge_ || std::ranges::any_of(penalties, [](const Penalty& penalty) { return penalty.l1 > 0; })) return;
  const double l2 = penalties[0].l2;
  const bool are_equal = std::ranges::count(penalties, l2, &Penalty::l2) == std::ssize(penalties);
  if (are_equal) one_ridge_.emplace(l2, factor_ridge(l2));
  if (are_equal || penalties.size() < kSolvesPerTridiagonal) return;
  // In these units the penalty is a multiple of the identity.
  std::vector<double> units;
  units.reserve(count());
  for (std::size_t at = 0; at < count(); ++at) units.push_back(1 / std::sqrt(penalised(at).l2));
  SymmetricMatrix scaled(count());
  for (std::size_t i = 0; i < count(); ++i) {
    for (std::size_t j = i; j < count(); ++j) scaled[i][j] = row(i)[j] * units[i] * units[j];
  }
  every_ridge_.emplace(std::move(scaled));
}

CholeskyFactor NormalEquations::factor_ridge(double l2) const {
  CholeskyFactor factor;
  factor.factor(count(), DBL_EPSILON, [&](SymmetricMatrix& own) {
    for (std::size_t i = 0; i < count(); ++i) {
      std::copy(row(i) + i, row(i) + count(), own[i] + i);
      own[i][i] += l2 * penalised(i).l2;
    }
  });
  return factor;
}

void NormalEquations::solve_ridge(double l2, State& state) const {
  std::copy_n(state.products.data() + free_, count(), state.values.begin());
  if (every_ridge_) {
    const auto change_units = [&] {
      for (std::size_t at = 0; at < count(); ++at) state.values[at] /= std::sqrt(penalised(at).l2);
    };
    change_units();
    every_ridge_->solve(l2, state.values.data());
    return change_units();
  }
  if (one_ridge_ && one_ridge_->first == l2) return one_ridge_->second.solve(state.values.data());
  factor_ridge(l2).solve(state.values.data());
}

std::vector<double> NormalEquations::free_values(const State& state) const {
  std::vector<double> values(free_);
  for (std::size_t k = free_; k-- > 0;) {
    values[k] = (state.products[k] - dot(matrix_[k] + free_, state.values.data(), count()) -
                 dot(matrix_[k] + k + 1, values.data() + k + 1, free_ - k - 1)) /
                matrix_[k][k];
  }
  return values;
}

// The dual point is s times the residuals r. With g the gradient, its gap is
//   (1 − s)² ‖r‖² / 2 + Σ penalty(w) + penalty*(−s g) + s g w,
// where each g is taken at the worse end of its rounding.
std::vector<double> NormalEquations::evaluate(const Penalty& penalty, State& state) const {
  const std::vector<double>& values = state.values;
  const double* products = state.products.data() + free_;
  std::vector<double> gradient(count());
  add_scaled(-1, products, count(), gradient.data());
  for (std::size_t at = 0; at < count(); ++at) {
    if (values[at] != 0) add_scaled(values[at], row(at), count(), gradient.data());
  }
  const double square =
      state.null_square - dot(products, values.data(), count()) + dot(gradient.data(), values.data(), count());
  const double reach = state.size + sum_of_sizes(values) + sum_of_sizes(free_values(state));
  const double doubt = rounding_of_sums(problem_->rows().matrix.rows) * reach;
  double cost = 0;
  double share = 1;
  double unshrunk = 0;
  for (std::size_t at = 0; at < count(); ++at) {
    const double l1 = penalty.l1 * penalised(at).l1;
    const double l2 = penalty.l2 * penalised(at).l2;
    const double size = std::fabs(values[at]);
    cost += size * (l1 + l2 * size / 2);
    const double pull = std::fabs(gradient[at]) + doubt;
    if (pull * share > l1) share = l1 / pull;
    // The penalty is strongly convex, so the least slope of the whole objective bounds this term.
    const double slope = size == 0 ? larger(pull - l1, 0)
                                   : std::fabs(gradient[at] + std::copysign(l1, values[at]) + l2 * values[at]) + doubt;
    if (slope != 0) unshrunk += slope * slope / (2 * l2);
  }
  const double shrunk = std::pow(1 - share, 2) * (square + doubt * reach) / 2 + cost +
                        share * (dot(gradient.data(), values.data(), count()) + doubt * sum_of_sizes(values));
  state.objective = square / 2 + cost;
  state.gap = doubt * reach < state.objective ? smaller(shrunk, unshrunk) : INFINITY;
  return gradient;
}

void NormalEquations::improve(const Penalty& penalty, std::span<const double> gradient, State& state) const {
  std::vector<std::size_t> chosen;
  for (std::size_t at = 0; at < count(); ++at) {
    const bool may_join = penalty.l2 > 0 || !penalised(at).has_heir;
    if (state.values[at] != 0 || (may_join && std::fabs(gradient[at]) > penalty.l1 * penalised(at).l1))
      chosen.push_back(at);
  }
  DenseLasso lasso{SymmetricMatrix(chosen.size())};
  for (std::size_t i = 0; i < chosen.size(); ++i) {
    const std::size_t at = chosen[i];
    std::ranges::transform(chosen, lasso.hessian[i], [from = row(at)](std::size_t other) { return from[other]; });
    const double l2 = penalty.l2 * penalised(at).l2;
    lasso.hessian[i][i] += l2;
    lasso.add(gradient[at] + l2 * state.values[at], penalty.l1 * penalised(at).l1, state.values[at]);
  }
  const std::vector<double> found = solve_dense_lasso(lasso, kShareOfRound, problem_->context().cancelled);
  for (std::size_t i = 0; i < chosen.size(); ++i) state.values[chosen[i]] = found[i];
}

bool NormalEquations::solve(const Penalty& penalty, double tol, State& state) const {
  if (penalty.l1 == 0) solve_ridge(penalty.l2, state);
  for (state.rounds = 1;; ++state.rounds) {
    const std::vector<double> gradient = evaluate(penalty, state);
    const double gain = larger(state.null_square / 2 - state.objective, kLeastGain * state.objective);
    if (state.gap <= tol * smaller(state.objective, gain)) return true;
    if (state.rounds >= std::min(kMostGramRounds, options_->max_iterations) || !std::isfinite(state.objective) ||
        problem_->context().cancelled())
      return false;
    improve(penalty, gradient, state);
  }
}

Buffer<double> NormalEquations::weights(const State& state) const {
  auto weights = Buffer<double>::zeros(problem_->features() + 1);
  const std::vector<double> free = free_values(state);
  for (std::size_t at = 0; at < columns_.size(); ++at)
    weights[columns_[at].index] = (at < free_ ? free[at] : state.values[at - free_]) / columns_[at].size;
  return weights;
}

double NormalEquations::cost(double rows, double features, double solves, bool has_l1) {
  // In products with the matrix, a solve with L1 takes about so many, and a factor of the support every few times.
  constexpr double kProductsWithL1 = 10;
  constexpr double kFactorsWithL1 = 0.2;
  constexpr double kProductsOfRidge = 3;
  const double product = kDenseCellCost * features * (features + 50);
  if (!has_l1) return Tridiagonal::cost(features) + solves * kProductsOfRidge * product;
  return solves * (kProductsWithL1 * product + kFactorsWithL1 * CholeskyFactor::cost(smaller(rows, features)));
}

}  // namespace sparsefit
