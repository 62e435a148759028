#include "linalg/symmetric_matrix.hpp"

#include <cmath>
#include <vector>

#include <algorithm>

namespace sparsefit {

void SymmetricMatrix::mirror() {
  constexpr std::size_t kBlock = 32;  // keeps the rows that are read across in the cache
  for (std::size_t first = 0; first < size_; first += kBlock) {
    for (std::size_t i = first + 1; i < size_; ++i) {
      for (std::size_t j = first; j < std::min(i, first + kBlock); ++j) (*this)[i][j] = (*this)[j][i];
    }
  }
}

void SymmetricMatrix::copy_to(SymmetricMatrix& other) const {
  for (std::size_t i = 0; i < size_; ++i) std::copy((*this)[i] + i, (*this)[i] + size_, other[i] + i);
}

CholeskyFactor::CholeskyFactor(const SymmetricMatrix& matrix, double ridge) {
  factor(matrix.size(), ridge, [&](SymmetricMatrix& own) { matrix.copy_to(own); });
}

CholeskyFactor::CholeskyFactor(const SymmetricMatrix& matrix, std::span<const std::size_t> places, double ridge) {
  factor(places.size(), ridge, [&](SymmetricMatrix& own) {
    for (std::size_t i = 0; i < places.size(); ++i) {
      const double* from = matrix[places[i]];
      double* to = own[i];
      for (std::size_t j = i; j < places.size(); ++j) to[j] = from[places[j]];
    }
  });
}

bool CholeskyFactor::factor(std::size_t size, double ridge, const std::function<void(SymmetricMatrix&)>& write) {
  constexpr double kRidgeGrowth = 100;
  // Scaled matrices have a diagonal near 1, so below this an entry is rounding.
  constexpr double kLeastDiagonal = 1e-14;
  if (factor_.size() != size) factor_ = SymmetricMatrix(size);
  for (bool is_first = true; ridge < 1; is_first = false) {
    write(factor_);
    for (std::size_t i = 0; i < size; ++i) factor_[i][i] = larger(factor_[i][i], kLeastDiagonal) * (1 + ridge);
    if (factor_cholesky(factor_.triangle())) return is_first;
    ridge *= kRidgeGrowth;
  }
  // Only a matrix that has overflowed gets here. The identity still gives a descent direction.
  factor_ = SymmetricMatrix(size);
  for (std::size_t i = 0; i < size; ++i) factor_[i][i] = 1;
  return false;
}

double CholeskyFactor::reciprocal_condition() {
  // Inverse iteration from a vector without any pattern. The trace bounds the largest eigenvalue, and its root is
  // about what that is.
  constexpr int kRounds = 3;
  std::vector<double> probe(size());
  for (std::size_t i = 0; i < probe.size(); ++i) probe[i] = std::sin(static_cast<double>((i + 1) * (i + 1)));
  const auto length = [&] { return std::sqrt(dot(probe.data(), probe.data(), probe.size())); };
  for (int round = 0; round < kRounds; ++round) {
    for (const double before = length(); double& part : probe) part /= before;
    solve(probe.data());
  }
  return 1 / (length() * std::sqrt(static_cast<double>(size())));
}

}  // namespace sparsefit
