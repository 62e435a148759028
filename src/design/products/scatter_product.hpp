#pragma once

#include <vector>

#include "design/blocks.hpp"
#include "design/products/product_kernels.hpp"

namespace sparsefit {

/// Xᵀ · row_values by scattering each of a fixed number of row ranges into sums of its own. The columns of a
/// dense block get zeros.
class ScatterProduct {
 public:
  /// Only a matrix that is all sparse can be `compensated`.
  ScatterProduct(const Blocks& matrix, std::size_t width, bool compensated);
  void run(const double* row_values, double* out);
  /// With the matrix's entries squared.
  void run_squared(const double* row_values, double* out);

 private:
  template <class Sum>
  using Kernel = void (*)(const SparseView&, const double*, std::size_t, std::size_t, std::size_t, Sum*);

  [[nodiscard]] std::size_t parts() const { return cuts_.size() - 1; }
  [[nodiscard]] std::size_t size() const { return matrix_.columns * width_; }
  /// Keeps the parts off each other's cache lines.
  [[nodiscard]] std::size_t stride() const { return size() + 16; }
  void add_bands(const double* row_values, std::size_t part, double* sums) const;
  template <class Sum>
  void scatter(Kernel<Sum> kernel, const double* row_values, Sum* first_part, Sum* other_parts) const;
  void run_plain(Kernel<double> kernel, const double* row_values, double* out);

  Blocks matrix_;
  std::size_t width_;
  bool compensated_;
  std::vector<std::size_t> cuts_;
  Buffer<double> plain_sums_;
  Buffer<CompensatedSum> compensated_sums_;
};

}  // namespace sparsefit
