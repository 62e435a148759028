#pragma once

#include <optional>
#include <vector>

#include "design/sparse/matrix_products.hpp"
#include "objective/objective.hpp"

namespace sparsefit {

/// A copy of the rows for Hessian products, which only shape a step. The well-filled columns are dense floats in the
/// solvers' coordinates, and one reading of them serves both products. The other columns stay sparse.
class FloatRows {
 public:
  explicit FloatRows(Objective& objective);

  /// Whether products would be several times faster, and the copy fits.
  static bool pays(const Problem& problem);

  /// As Objective::hessian_product, to about seven digits.
  void hessian_product(ConstSpan curvature, ConstSpan direction, Span out);

 private:
  void copy_rows();
  /// Fills table_, rest_weights_ and bias_ from `factor` times the direction.
  void split(ConstSpan direction, double factor);
  /// Leaves the rows' curvature times their change in change_, and adds their dense share of the product to `sums`.
  void through_rows(ConstSpan curvature, std::size_t begin, std::size_t end, double* sums);

  Objective& objective_;
  const CoordinateFacts& at_;
  const SparseView& matrix_;
  std::vector<std::uint32_t> dense_;
  std::size_t stride_;
  Buffer<float> panel_, table_;
  SparseMatrix rest_;
  std::optional<ScatterProduct> rest_product_;
  Buffer<double> rest_weights_, bias_, change_, sums_;
};

}  // namespace sparsefit
