#pragma once

#include <optional>

#include "linalg/tridiagonal.hpp"
#include "objective/problem/problem.hpp"

namespace sparsefit {

/// Σ weight · x xᵀ over the problem's columns and then the constant 1, mirrored. Empty if a signal came.
std::optional<SymmetricMatrix> gram_with_constant(const Problem& problem, std::span<const double> weights);

/// How far a sum over so many rows may be off, as a share of the roots of its two factors' sums of squares.
double rounding_of_sums(std::size_t rows);

/// Penalised least squares on some rows of a problem, from their sums alone. The columns are scaled to a mean square
/// of 1, and those without a penalty are eliminated, which for the intercept centres the others.
class NormalEquations {
 public:
  /// One target, and the last solution for it.
  struct State {
    std::vector<double> products;  ///< with each column, the free ones first
    double null_square = 0;        ///< the mean square that the free columns leave
    double size = 0;               ///< the root of the mean square
    std::vector<double> values;    ///< the scaled weights of the penalised columns
    double objective = 0;
    double gap = 0;
    std::int64_t rounds = 0;
  };

  /// `sums` are as gram_with_constant's. Empty if they cannot tell whether a column is constant or depends on the free
  /// ones.
  static std::optional<NormalEquations> of(const Problem& problem, const FitOptions& options,
                                           const SymmetricMatrix& sums);

  /// From Σ weight · y · x, with the constant last, and Σ weight · y².
  [[nodiscard]] State start(std::span<const double> products, double square) const;
  /// If these are all ridge penalties, it makes one factorisation that solves them all.
  void prepare(std::span<const Penalty> penalties);
  /// Moves the state to the optimum. False if the gap, with the rounding of the sums, stays above the tolerance.
  bool solve(const Penalty& penalty, double tol, State& state) const;
  /// In the problem's terms.
  [[nodiscard]] Buffer<double> weights(const State& state) const;

  /// Of solving for so many penalties or targets; see kSparseEntryCost.
  static double cost(double rows, double features, double solves, bool has_l1);

 private:
  struct Column {
    std::size_t index;
    double size;            ///< its root mean square
    double l1 = 0, l2 = 0;  ///< the factors of the penalty on its scaled weight
    bool has_heir = false;  ///< a twin that takes its effect under L1 alone
  };

  NormalEquations(const Problem& problem, const FitOptions& options) : problem_(&problem), options_(&options) {}
  bool choose_columns(const SymmetricMatrix& sums);
  bool eliminate(const SymmetricMatrix& sums);
  void find_heirs();
  [[nodiscard]] std::size_t count() const { return columns_.size() - free_; }
  [[nodiscard]] const Column& penalised(std::size_t at) const { return columns_[free_ + at]; }
  [[nodiscard]] const double* row(std::size_t at) const { return matrix_[free_ + at] + free_; }
  [[nodiscard]] std::vector<double> free_values(const State& state) const;
  [[nodiscard]] CholeskyFactor factor_ridge(double l2) const;
  void solve_ridge(double l2, State& state) const;
  /// Sets the objective and the gap, and returns the loss's gradient.
  std::vector<double> evaluate(const Penalty& penalty, State& state) const;
  void improve(const Penalty& penalty, std::span<const double> gradient, State& state) const;

  const Problem* problem_;
  const FitOptions* options_;
  double total_weight_ = 0;
  std::vector<Column> columns_;
  std::size_t free_ = 0;
  SymmetricMatrix matrix_;  ///< the free columns' rows as they were eliminated, and then what that left of the rest
  std::optional<Tridiagonal> every_ridge_;
  mutable std::optional<std::pair<double, CholeskyFactor>> one_ridge_;  ///< a solve only reads it
};

}  // namespace sparsefit
