#include "backend/cpu/dense/symmetric_matrix.hpp"

#include <numeric>
#include <vector>

namespace sparsefit::cpu {
namespace {

std::vector<std::size_t> all_places(std::size_t size) {
  std::vector<std::size_t> places(size);
  std::iota(places.begin(), places.end(), 0);
  return places;
}

}  // namespace

void SymmetricMatrix::mirror() {
  constexpr std::size_t kBlock = 32;  // keeps the rows that are read across in the cache
  for (std::size_t first = 0; first < size_; first += kBlock) {
    for (std::size_t i = first + 1; i < size_; ++i) {
      for (std::size_t j = first; j < std::min(i, first + kBlock); ++j) (*this)[i][j] = (*this)[j][i];
    }
  }
}

SymmetricMatrix SymmetricMatrix::part(std::span<const std::size_t> places) const {
  SymmetricMatrix result(places.size());
  for (std::size_t i = 0; i < places.size(); ++i) {
    const double* from = (*this)[places[i]];
    double* to = result[i];
    for (std::size_t j = i; j < places.size(); ++j) to[j] = from[places[j]];
  }
  return result;
}

CholeskyFactor::CholeskyFactor(const SymmetricMatrix& matrix, double ridge)
    : CholeskyFactor(matrix, all_places(matrix.size()), ridge) {}

CholeskyFactor::CholeskyFactor(const SymmetricMatrix& matrix, std::span<const std::size_t> places, double ridge) {
  constexpr double kRidgeGrowth = 100;
  // Scaled matrices have a diagonal near 1, so below this an entry is rounding.
  constexpr double kLeastDiagonal = 1e-14;
  while (ridge < 1) {
    factor_ = SymmetricMatrix();
    factor_ = matrix.part(places);
    for (std::size_t i = 0; i < size(); ++i) factor_[i][i] = larger(factor_[i][i], kLeastDiagonal) * (1 + ridge);
    if (factor_cholesky(factor_.triangle())) return;
    ridge *= kRidgeGrowth;
  }
  // Only a matrix that has overflowed gets here. The identity still gives a descent direction.
  factor_ = SymmetricMatrix(places.size());
  for (std::size_t i = 0; i < size(); ++i) factor_[i][i] = 1;
}

}  // namespace sparsefit::cpu
