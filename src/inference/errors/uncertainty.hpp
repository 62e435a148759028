#pragma once

#include "inference/errors/sandwich.hpp"

namespace sparsefit {

/// The covariance V of a fit's parameters, in the problem's units. It is never formed beyond the core.
class Uncertainty {
 public:
  /// Finds the degrees of freedom. One of the next two calls must follow.
  Uncertainty(const RestatedFit& fit, Information& information);
  /// V = noise · H⁻¹.
  void trust_model(double noise);
  /// The sandwich must outlive this.
  void trust_residuals(const Sandwich& sandwich, double noise);

  /// A parameter's effective degrees of freedom: its entry on the diagonal of I − H⁻¹ · penalty.
  [[nodiscard]] double edf(std::size_t i) const { return influence(i, i); }
  [[nodiscard]] double total_edf() const;

  [[nodiscard]] double variance(std::size_t i) const;
  /// V · x.
  [[nodiscard]] Buffer<double> times(Buffer<double> x) const;
  /// The variance of Σ value · parameter. None of them may be an eliminated level.
  [[nodiscard]] double variance_of(const SparseVector& sum) const;

  /// Wald's statistic xᵀ V⁻¹ x for some parameters, per degree of freedom. If they are 0, it is a sum of χ² with the
  /// eigenvalues of their influence as factors, which Satterthwaite's rule turns into one χ² with `freedom`.
  struct Test {
    double ratio, freedom;
  };
  /// Empty for eliminated levels under a sandwich.
  [[nodiscard]] std::optional<Test> test(std::span<const std::uint32_t> columns, ConstSpan parameters) const;

 private:
  /// An entry of I − H⁻¹ · penalty, within the core or on the diagonal.
  [[nodiscard]] double influence(std::size_t i, std::size_t j) const;
  [[nodiscard]] double in_core(std::size_t a, std::size_t b) const {
    return sandwich_ != nullptr ? core_[a][b] : noise_ * inverse_[a][b];
  }

  const RestatedFit& fit_;
  Information& information_;
  const Sandwich* sandwich_ = nullptr;
  double noise_ = 1;
  SymmetricMatrix inverse_, core_;
  Buffer<double> outer_inverse_, outer_variances_;  ///< the diagonals of H⁻¹ and V outside the core
};

}  // namespace sparsefit
