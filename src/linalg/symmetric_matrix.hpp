#pragma once

#include <functional>
#include <span>

#include "base/portable.hpp"
#include "linalg/dense_kernels.hpp"

namespace sparsefit {

/// A dense symmetric matrix, of which the upper triangle counts until mirror().
class SymmetricMatrix {
 public:
  /// Of zeros.
  explicit SymmetricMatrix(std::size_t size = 0)
      : size_(size), stride_(padded(size)), values_(Buffer<double>::zeros(size * stride_)) {}

  [[nodiscard]] std::size_t size() const { return size_; }
  double* operator[](std::size_t row) { return &values_[row * stride_]; }
  const double* operator[](std::size_t row) const { return &values_[row * stride_]; }
  [[nodiscard]] Triangle triangle() { return {values_.data(), size_, stride_}; }
  std::span<double> storage() { return values_; }
  /// Copies the upper triangle to the lower.
  void mirror();
  /// Of the upper triangle.
  void copy_to(SymmetricMatrix& other) const;

 private:
  /// An odd number of cache lines, so that the rows do not compete for the same cache sets.
  static std::size_t padded(std::size_t size) { return (divide_up<std::size_t>(size, 8) | 1) * 8; }
  std::size_t size_, stride_;
  Buffer<double> values_;
};

// The shares by which a factor's diagonal is raised.
/// Covers the rounding of doubles, so that a solve is nearly exact.
constexpr double kRoundingRidge = 1e-14;
/// Gives a direction without curvature a long step, while the inverse keeps five digits.
constexpr double kFlatRidge = 1e-11;

/// The Cholesky factor of a positive semidefinite matrix whose diagonal is raised a little.
class CholeskyFactor {
 public:
  CholeskyFactor() = default;
  CholeskyFactor(const SymmetricMatrix& matrix, std::span<const std::size_t> places, double ridge);
  CholeskyFactor(const SymmetricMatrix& matrix, double ridge);
  /// Factors the matrix whose upper triangle `write` fills, in the memory of the last factor if that has this size.
  /// The diagonal grows by the share `ridge`, or by as much more as rounding makes necessary; then it is false.
  bool factor(std::size_t size, double ridge, const std::function<void(SymmetricMatrix&)>& write);

  [[nodiscard]] std::size_t size() const { return factor_.size(); }
  /// x = A⁻¹ x, for an x that is zero before `first`.
  void solve(double* x, std::size_t first = 0) {
    solve_transposed(factor_.triangle(), x, first);
    solve_upper(factor_.triangle(), x);
  }

  /// The upper triangle R with R Rᵀ = A⁻¹.
  SymmetricMatrix inverse_root() {
    SymmetricMatrix root(size());
    invert_factor(factor_.triangle(), root.triangle());
    return root;
  }
  /// An estimate of the least eigenvalue over the largest, for a matrix whose diagonal is near 1.
  double reciprocal_condition();

  /// In the units of kDenseProductCost. The product runs at half its speed on such thin panels.
  static double cost(double size) { return kDenseProductCost * size * size * (size / 3 + 40); }

 private:
  SymmetricMatrix factor_;
};

}  // namespace sparsefit
