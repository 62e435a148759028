#pragma once

#include <vector>

#include "backend/cuda/cuda_backend.hpp"
#include "backend/cuda/device_matrix.cuh"
#include "base/compensated.hpp"

namespace sparsefit::gpu {

/// out[i] = row i · table + bias − subtract[i], for rows of `width` numbers.
struct RowProduct {
  SparseView matrix;  ///< dense if it has no offsets
  const double* table = nullptr;
  std::size_t width = 1;
  double* out = nullptr;
  unsigned lanes = 1;  ///< threads that share one sum: a power of two up to 32
  bool compensated = false;
  const double* bias = nullptr;
  const double* subtract = nullptr;
  CompensatedSum* unrounded = nullptr;  ///< if set, takes the sums instead of `out`
  bool squares = false;                 ///< the matrix's entries count squared
};

void multiply(const RowProduct& product);
unsigned lanes_for(std::uint64_t row_length, std::size_t width, const CudaTuning& tuning);

/// Xᵀ · row_values. The columns of a stored transpose come roughly longest first, so they fall into bands that each get
/// their own number of lanes. The longest, and those of a dense matrix, are cut into pieces, whose sums are then added.
class TransposedProduct {
 public:
  TransposedProduct(const TrainingRows& rows, const DeviceMatrix& matrix, const CudaTuning& tuning);
  void run(const double* row_values, bool squares, double* out) const;

 private:
  void cut_long_columns(std::span<const std::uint64_t> offsets);

  struct Band {
    std::size_t begin, end;
    unsigned lanes;
  };
  const DeviceMatrix& matrix_;
  std::size_t width_;
  bool compensated_;
  CudaTuning tuning_;
  std::uint64_t most_pieces_ = 0;  ///< of a column
  std::vector<Band> bands_;
  DeviceArray<std::uint64_t> piece_offsets_;  ///< into the entries
  DeviceArray<std::uint64_t> first_pieces_;   ///< per long column
  DeviceArray<CompensatedSum> piece_sums_;
};

}  // namespace sparsefit::gpu
