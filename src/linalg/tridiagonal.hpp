#pragma once

#include <vector>

#include "linalg/symmetric_matrix.hpp"

namespace sparsefit {

/// A = Q T Qᵀ by Householder's reflections, with a tridiagonal T. It solves A + shift · I for any shift in O(n²).
class Tridiagonal {
 public:
  /// Of a positive semidefinite matrix.
  explicit Tridiagonal(SymmetricMatrix matrix);

  /// x = (A + shift · I)⁻¹ x.
  void solve(double shift, double* x) const;

  /// Of making it; see kDenseCellCost.
  static double cost(double size);

 private:
  /// x = (I − v vᵀ) x, for the v that this row holds to the right of the diagonal.
  void reflect(std::size_t row, double* x) const;

  SymmetricMatrix matrix_;      ///< with T's diagonal
  std::vector<double> beside_;  ///< T[i][i + 1]
};

}  // namespace sparsefit
