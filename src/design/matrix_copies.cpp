#include "design/matrix_copies.hpp"

#include "design/sparse/row_parts.hpp"
#include "design/sparse/transpose.hpp"
#include "runtime/parallel.hpp"

namespace sparsefit {
namespace {

/// A dense cell costs about a quarter of a sparse entry.
constexpr double kLeastFill = 0.28;
/// A dense copy may take this share of the matrix's memory, or so many bytes.
constexpr double kMostDenseShare = 0.75;
constexpr double kFreeBytes = 2e7;

}  // namespace

bool MatrixCopies::suits_dense() const {
  const double cells = static_cast<double>(matrix_.rows) * static_cast<double>(dense_stride());
  const double room = larger(kMostDenseShare * static_cast<double>(matrix_.bytes()), kFreeBytes);
  // In a shorter row, adding up the lanes costs more than the vectors save.
  return matrix_.paged == 0 && matrix_.columns >= 2 * kDenseColumnMultiple &&
         static_cast<double>(matrix_.nonzeros()) >= kLeastFill * cells &&
         cells * sizeof(double) <= smaller(room, spare_bytes_);
}

const double* MatrixCopies::dense() {
  const std::scoped_lock lock(making_);
  if (has_dense()) return dense_.data();
  const std::size_t stride = dense_stride();
  dense_.resize(divide_up(matrix_.rows, kDenseRowMultiple) * kDenseRowMultiple * stride);
  std::fill(dense_.begin() + matrix_.rows * stride, dense_.end(), 0);
  parallel_pieces(matrix_.rows, divide_up<std::size_t>(matrix_.rows, kMostParts), dense_.size(),
                  [&](std::size_t begin, std::size_t end) {
                    for (std::size_t row = begin; row < end; ++row) {
                      double* out = &dense_[row * stride];
                      std::fill_n(out, stride, 0);
                      matrix_.for_each_in_row(row, [out](std::uint32_t column, double value) { out[column] = value; });
                    }
                  });
  return dense_.data();
}

bool MatrixCopies::has_room_to_transpose() const {
  return matrix_.paged == 0 && matrix_.rows <= UINT32_MAX &&
         static_cast<double>(matrix_.bytes() + matrix_.columns * sizeof(std::uint64_t)) <= spare_bytes_;
}

SparseView MatrixCopies::transposed() {
  const std::scoped_lock lock(making_);
  if (!transposed_) transposed_ = transpose(matrix_);
  return transposed_->view();
}

}  // namespace sparsefit
