#pragma once

#include <vector>

#include "backend/cuda/cuda_backend.hpp"
#include "backend/cuda/device_array.cuh"
#include "base/compensated.hpp"

namespace sparsefit::gpu {

/// A CSR matrix on the device. Only kernels may follow the pointers of `view`.
struct DeviceMatrix {
  explicit DeviceMatrix(const SparseView& host);

  DeviceArray<std::uint64_t> offsets;
  DeviceArray<std::uint32_t> indices;
  DeviceArray<char> values;
  SparseView view;
};

/// out[i] = row i · table + bias − subtract[i], for rows of `width` numbers.
struct RowProduct {
  SparseView matrix;
  const double* table = nullptr;
  std::size_t width = 1;
  double* out = nullptr;
  unsigned lanes = 1;  ///< threads that share one sum: a power of two up to 32
  bool compensated = false;
  const double* bias = nullptr;
  const double* subtract = nullptr;
  const std::uint64_t* order = nullptr;  ///< if set, out[i] comes from row order[i]
  CompensatedSum* unrounded = nullptr;   ///< if set, takes the sums instead of `out`
  bool squares = false;                  ///< the matrix's entries count squared
};

void multiply(const RowProduct& product);
unsigned lanes_for(std::uint64_t row_length, std::size_t width, const CudaTuning& tuning);

/// Xᵀ · row_values over a stored transpose. Columns come roughly longest first, so they fall into bands that each
/// get their own number of lanes; the longest are cut into pieces, whose sums a warp then adds.
class TransposedProduct {
 public:
  TransposedProduct(const TrainingRows& rows, const CudaTuning& tuning);
  void run(const double* row_values, bool squares, double* out) const;

 private:
  TransposedProduct(const TrainingRows& rows, const CudaTuning& tuning, const SparseMatrix& columns);
  void cut_long_columns(const SparseView& columns, std::size_t count, unsigned piece);

  struct Band {
    std::size_t begin, end;
    unsigned lanes;
  };
  DeviceMatrix columns_;
  std::size_t width_;
  bool compensated_;
  unsigned piece_lanes_;
  std::vector<Band> bands_;
  DeviceArray<std::uint64_t> piece_offsets_;  ///< into the entries
  DeviceArray<std::uint64_t> first_pieces_;   ///< per long column
  DeviceArray<CompensatedSum> piece_sums_;
};

}  // namespace sparsefit::gpu
