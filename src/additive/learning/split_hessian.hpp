#pragma once

#include "additive/learning/parts.hpp"
#include "solvers/coordinate/gram/dense_lasso.hpp"

namespace sparsefit {

/// A part with more stored columns stays outside the core. They are levels or words, and mostly rare.
constexpr std::size_t kLargestCorePart = 256;

/// An approximate Hessian in two blocks. Its core is dense, over the columns that the rows say most about. Among the
/// others the penalty hides most correlation, so they have only their diagonal. Each class has its own.
class SplitHessian {
 public:
  SplitHessian(const Problem& problem, const ShapeBlock& block, Backend& backend)
      : problem_(problem), block_(block), backend_(backend), outputs_(problem.outputs()) {}

  /// Chooses the core for these penalties, and sums the rows. `curvature` is as RowCurvature gives it.
  void renew(ConstSpan curvature, ConstSpan penalties, std::span<const Part> parts);
  /// Adds the penalties, which must stay valid. A parameter for which `held` is not 0 cannot move.
  void factor(ConstSpan penalties, std::span<const std::uint8_t> held);

  /// step = H⁻¹ · pull.
  void solve(ConstSpan pull, Span step);
  /// The step to the minimum of the model with this gradient, within the limits on the weights.
  void solve_within_limits(ConstSpan penalties, ConstSpan weights, ConstSpan gradient, Span step) const;

  /// Per column, the degrees of freedom that its weights use: 1 − penalty · H⁻¹ on the diagonal.
  [[nodiscard]] Buffer<double> freedom();
  /// noise · H⁻¹, as a model keeps it. Null for more than one output.
  [[nodiscard]] std::shared_ptr<const Covariance> covariance(double noise);
  [[nodiscard]] bool is_in_core(std::size_t column) const { return is_in_core_[column] != 0; }
  /// Of a parameter outside the core, with its penalty.
  [[nodiscard]] double diagonal(std::size_t i) const { return diagonal_[i] + penalties_[i / outputs_]; }
  /// A parameter's entry of a gradient, as it would be if its column were centred.
  [[nodiscard]] double centred(ConstSpan gradient, std::size_t i) const {
    return gradient[i] - centres_[i / outputs_] * gradient[gradient.size() - outputs_ + i % outputs_];
  }

 private:
  void sum_diagonal(ConstSpan row_curvatures);
  void choose_core(ConstSpan penalties, std::span<const Part> parts);
  [[nodiscard]] SymmetricMatrix sum_core(ConstSpan row_curvatures) const;
  void write_core(std::size_t output, ConstSpan penalties, SymmetricMatrix& matrix) const;
  [[nodiscard]] bool is_held(std::size_t i) const { return !held_.empty() && held_[i] != 0; }
  /// From centred columns back to the plain ones.
  void shift_intercepts(Span step) const;

  const Problem& problem_;
  const ShapeBlock& block_;
  Backend& backend_;
  std::size_t outputs_;
  Buffer<double> centres_;   ///< per column
  Buffer<double> diagonal_;  ///< per parameter, of the centred column and without its penalty
  Buffer<std::uint8_t> is_in_core_;
  std::vector<GramColumn> core_;  ///< the stored columns with the intercept, and then the computed ones
  std::size_t stored_ = 0;
  std::vector<SymmetricMatrix> sums_;
  std::vector<CholeskyFactor> factors_;
  ConstSpan penalties_;
  std::span<const std::uint8_t> held_;
};

}  // namespace sparsefit
