#include "linalg/tridiagonal.hpp"

#include <cmath>

#include "linalg/costs.hpp"

namespace sparsefit {

Tridiagonal::Tridiagonal(SymmetricMatrix matrix) : matrix_(std::move(matrix)), beside_(matrix_.size()) {
  std::vector<double> q;
  for (std::size_t k = 0; k + 1 < matrix_.size(); ++k) {
    const std::size_t rest = matrix_.size() - k - 1;
    double* v = matrix_[k] + k + 1;
    const double square = dot(v, v, rest);
    if (!std::isnormal(square)) {
      std::fill_n(v, rest, 0);
      continue;
    }
    beside_[k] = -std::copysign(std::sqrt(square), v[0]);
    const double scale = 1 / std::sqrt(square - beside_[k] * v[0]);
    v[0] -= beside_[k];
    for (std::size_t i = 0; i < rest; ++i) v[i] *= scale;
    // With ‖v‖² = 2 and q = A v − (vᵀA v / 2) v, the reflection on both sides is A − v qᵀ − q vᵀ.
    const auto row = [&](std::size_t i) { return matrix_[k + 1 + i] + k + 1 + i; };
    q.assign(rest, 0);
    for (std::size_t i = 0; i < rest; ++i) {
      q[i] += dot(row(i), v + i, rest - i);
      add_scaled(v[i], row(i) + 1, rest - i - 1, q.data() + i + 1);
    }
    add_scaled(-dot(v, q.data(), rest) / 2, v, rest, q.data());
    for (std::size_t i = 0; i < rest; ++i) {
      add_scaled(-v[i], &q[i], rest - i, row(i));
      add_scaled(-q[i], v + i, rest - i, row(i));
    }
  }
}

void Tridiagonal::reflect(std::size_t row, double* x) const {
  const double* v = matrix_[row] + row + 1;
  const std::size_t rest = matrix_.size() - row - 1;
  add_scaled(-dot(v, x + row + 1, rest), v, rest, x + row + 1);
}

void Tridiagonal::solve(double shift, double* x) const {
  const std::size_t size = matrix_.size();
  std::vector<double> pivots(size);
  for (std::size_t i = 0; i < size; ++i) {
    reflect(i, x);
    pivots[i] = matrix_[i][i] + shift;
    if (i == 0) continue;
    const double factor = beside_[i - 1] / pivots[i - 1];
    pivots[i] -= factor * beside_[i - 1];
    x[i] -= factor * x[i - 1];
  }
  for (std::size_t i = size; i-- > 0;) x[i] = (x[i] - (i + 1 < size ? beside_[i] * x[i + 1] : 0)) / pivots[i];
  for (std::size_t i = size; i-- > 0;) reflect(i, x);
}

double Tridiagonal::cost(double size) { return kDenseCellCost * size * size * (size / 2 + 100); }

}  // namespace sparsefit
