#pragma once

#include <vector>

#include "backend/cpu/product_kernels.hpp"

namespace sparsefit::cpu {

/// Runs a product over all its rows, in parallel.
void multiply(const RowProduct& product);

/// Xᵀ · row_values by scattering each of a fixed number of row ranges into sums of its own.
class ScatterProduct {
 public:
  ScatterProduct(const SparseView& matrix, std::size_t width, bool compensated);
  void run(const double* row_values, double* out);

 private:
  SparseView matrix_;
  std::size_t width_;
  bool compensated_;
  std::vector<std::size_t> cuts_;
  Buffer<double> plain_sums_;
  Buffer<CompensatedSum> compensated_sums_;
};

}  // namespace sparsefit::cpu
