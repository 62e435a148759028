#include "inference/hessian/sparse_sums.hpp"

#include <cmath>

#include "linalg/tile_products.hpp"
#include "runtime/parallel.hpp"

namespace sparsefit {
namespace {

constexpr std::size_t kOuterPanelRows = 128;
/// A vector is well filled if it has one in so many places.
constexpr std::size_t kWellFilled = 5;

std::size_t stride_of(const SymmetricMatrix& matrix) {
  return matrix.size() < 2 ? matrix.size() : static_cast<std::size_t>(matrix[1] - matrix[0]);
}

/// out = left · rightᵀ.
void multiply_rows(const SymmetricMatrix& left, const SymmetricMatrix& right, SymmetricMatrix& out) {
  constexpr std::size_t kRowsAtOnce = 64;
  const std::size_t size = left.size();
  const std::size_t stride = stride_of(left);
  std::ranges::fill(out.storage(), 0);
  parallel_pieces(size, kRowsAtOnce, size * size * size, [&](std::size_t begin, std::size_t end) {
    for (std::size_t first = 0; first < size; first += kRowsAtOnce) {
      add_product({right[first], false, std::min(kRowsAtOnce, size - first), size, stride}, Direction::along,
                  Vectors<const double>{left[begin], end - begin, stride}, {out[begin] + first, end - begin, stride});
    }
  });
}

}  // namespace

OuterSum::OuterSum(std::size_t size)
    : sum_(size), pairs_(size), panel_(Buffer<double>::zeros(kOuterPanelRows * stride_of(sum_) + 8)) {}

void OuterSum::add(const SparseVector& x, double weight) {
  if (x.size() * kWellFilled > sum_.size()) {
    double* row = &panel_[panel_rows_ * stride_of(sum_)];
    for (const double root = std::sqrt(weight); const auto& [place, value] : x) row[place] = root * value;
    if (++panel_rows_ == kOuterPanelRows) flush();
    return;
  }
  // A pair goes to either side of the diagonal.
  for (std::size_t a = 0; a < x.size(); ++a) {
    double* row = pairs_[x[a].place];
    for (std::size_t b = a; b < x.size(); ++b) row[x[b].place] += weight * x[a].value * x[b].value;
  }
}

void OuterSum::flush() {
  if (panel_rows_ > 0) add_gram(Panel<double>{panel_.data(), panel_rows_, stride_of(sum_)}, 1, sum_.triangle());
  std::ranges::fill(panel_, 0);
  panel_rows_ = 0;
}

SymmetricMatrix OuterSum::finish() {
  flush();
  for (std::size_t i = 0; i < sum_.size(); ++i) {
    for (std::size_t j = i; j < sum_.size(); ++j) sum_[i][j] += pairs_[i][j] + (i == j ? 0 : pairs_[j][i]);
  }
  sum_.mirror();
  return std::move(sum_);
}

double bilinear(const SparseVector& x, const SymmetricMatrix& matrix, const SparseVector& y) {
  double sum = 0;
  for (const auto& [i, left] : x) {
    const double* row = matrix[i];
    double inner = 0;
    for (const auto& [j, right] : y) inner += row[j] * right;
    sum += left * inner;
  }
  return sum;
}

SymmetricMatrix enclosed(const SymmetricMatrix& outer, SymmetricMatrix inner) {
  SymmetricMatrix half(outer.size());
  multiply_rows(outer, inner, half);
  multiply_rows(half, outer, inner);
  return inner;
}

}  // namespace sparsefit
