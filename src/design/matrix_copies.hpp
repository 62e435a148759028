#pragma once

#include <mutex>
#include <optional>

#include "design/sparse/sparse_matrix.hpp"

namespace sparsefit {

/// A dense copy pads its rows and columns with zeros, to multiples of these.
constexpr std::size_t kDenseRowMultiple = 4;
constexpr std::size_t kDenseColumnMultiple = 16;

/// Other layouts of a matrix, each made on first use. Fits that share them must each have a ThreadPool of their own.
class MatrixCopies {
 public:
  /// The optional copies may take `spare_bytes`.
  MatrixCopies(const SparseView& matrix, double spare_bytes) : matrix_(matrix), spare_bytes_(spare_bytes) {}

  /// Whether the matrix is so well filled that a dense copy is faster, and small enough.
  [[nodiscard]] bool suits_dense() const;
  [[nodiscard]] bool has_dense() const { return !dense_.empty(); }
  [[nodiscard]] std::size_t dense_stride() const {
    return divide_up(matrix_.columns, kDenseColumnMultiple) * kDenseColumnMultiple;
  }
  /// Row by row.
  const double* dense();

  [[nodiscard]] bool has_room_to_transpose() const;
  [[nodiscard]] bool has_transposed() const { return transposed_.has_value(); }
  SparseView transposed();

 private:
  SparseView matrix_;
  double spare_bytes_;
  std::mutex making_;
  Buffer<double> dense_;
  std::optional<SparseMatrix> transposed_;
};

}  // namespace sparsefit
