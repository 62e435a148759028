#pragma once

#include "backend/backend.hpp"
#include "design/sparse/matrix_products.hpp"

namespace sparsefit::cpu {

/// A fit's products, each on the layout that suits it: the sparse rows, a dense copy, or the transposed matrix.
/// The choice depends on the data and on this fit's products so far, and never on the threads or on earlier fits.
class FitProducts {
 public:
  explicit FitProducts(const TrainingRows& rows);

  void forward(const RowProduct& product) const;
  /// out = Xᵀ · row_values, with the entries squared or not.
  void backward(const double* row_values, bool squared, double* out);

 private:
  bool gathers();

  SparseView matrix_;
  std::size_t width_;
  MatrixCopies* copies_;  ///< null if only the sparse rows may be used
  ScatterProduct scatter_;
  std::size_t sparse_products_ = 0;
  bool is_dense_ = false;  ///< from the first backward product on, so that scoring alone makes no copy
};

}  // namespace sparsefit::cpu
