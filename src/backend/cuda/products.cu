#include "backend/cuda/products.cuh"

#include <algorithm>
#include <bit>
#include <cub/warp/warp_reduce.cuh>
#include <type_traits>

#include "backend/cuda/block_sum.cuh"
#include "data/transpose.hpp"

namespace sparsefit::gpu {
namespace {

/// 2^shift neighbouring threads share one row and output. With one lane, neighbours take neighbouring outputs,
/// which lie side by side in the table.
template <class Sum, class Values>
__global__ void multiply_rows(RowProduct product, Values values, unsigned shift) {
  constexpr bool kCompensated = std::is_same_v<Sum, CompensatedSum>;
  const std::size_t item = thread_index() >> shift;
  const unsigned lane = threadIdx.x & (product.lanes - 1);
  const bool active = item < product.matrix.rows * product.width;
  const std::size_t position = product.width == 1 ? item : item / product.width;
  const std::size_t k = item - position * product.width;
  Sum sum;
  if (active) {
    const std::size_t row = product.order == nullptr ? position : product.order[position];
    if (lane == 0 && product.bias != nullptr) sum.add(product.bias[k]);
    if (lane == 0 && product.subtract != nullptr) sum.add(-product.subtract[row * product.width + k]);
    const std::uint64_t end = product.matrix.offsets[row + 1];
    for (std::uint64_t entry = product.matrix.offsets[row] + lane; entry < end; entry += product.lanes) {
      const double value = values[entry];
      sum.add_product(product.squares ? value * value : value,
                      product.table[product.matrix.indices[entry] * product.width + k]);
    }
  }
  for (unsigned distance = product.lanes / 2; distance > 0; distance /= 2) {
    Sum other{__shfl_down_sync(~0U, sum.high, distance)};
    if constexpr (kCompensated) other.low = __shfl_down_sync(~0U, sum.low, distance);
    sum.add(other);
  }
  if (!active || lane != 0) return;
  if (product.unrounded == nullptr) {
    product.out[item] = sum.value();
  } else if constexpr (kCompensated) {
    product.unrounded[item] = sum;
  } else {
    product.unrounded[item] = {sum.high, 0};
  }
}

/// A warp per long column and output.
__global__ void add_pieces(const std::uint64_t* first_pieces, const CompensatedSum* sums, std::size_t items,
                           std::size_t width, double* out) {
  using Reduce = cub::WarpReduce<CompensatedSum>;
  __shared__ typename Reduce::TempStorage storage[kBlock / kWarp];
  const std::size_t item = thread_index() / kWarp;
  if (item >= items) return;
  const std::size_t column = item / width;
  CompensatedSum own;
  for (auto piece = first_pieces[column] + threadIdx.x % kWarp; piece < first_pieces[column + 1]; piece += kWarp) {
    own.add(sums[piece * width + item % width]);
  }
  own = Reduce(storage[threadIdx.x / kWarp]).Reduce(own, Join{});
  if (threadIdx.x % kWarp == 0) out[item] = own.value();
}

}  // namespace

DeviceMatrix::DeviceMatrix(const SparseView& host)
    : offsets(std::span(host.offsets, host.rows + 1)),
      indices(std::span(host.indices, host.nonzeros())),
      values(std::span(static_cast<const char*>(host.values), host.nonzeros() * bytes_per_value(host.type))),
      view{host.rows, host.columns, offsets.data(), indices.data(), values.data(), host.type} {}

void multiply(const RowProduct& product) {
  const std::size_t threads = product.matrix.rows * product.width * product.lanes;
  const auto shift = static_cast<unsigned>(std::countr_zero(product.lanes));
  product.matrix.with_values([&](auto values) {
    using Values = decltype(values);
    launch(product.compensated ? multiply_rows<CompensatedSum, Values> : multiply_rows<PlainSum, Values>, threads,
           product, values, shift);
  });
}

unsigned lanes_for(std::uint64_t row_length, std::size_t width, const CudaTuning& tuning) {
  const std::uint64_t most = std::max<std::uint64_t>(kWarp / width, 1);
  return static_cast<unsigned>(
      std::bit_floor(std::clamp<std::uint64_t>(row_length / tuning.entries_per_lane, 1, most)));
}

TransposedProduct::TransposedProduct(const TrainingRows& rows, const CudaTuning& tuning)
    : TransposedProduct(rows, tuning, transpose(rows.matrix)) {}

TransposedProduct::TransposedProduct(const TrainingRows& rows, const CudaTuning& tuning, const SparseMatrix& columns)
    : columns_(columns.view()),
      width_(rows.outputs),
      compensated_(rows.compensated_products),
      piece_lanes_(lanes_for(tuning.piece, width_, tuning)) {
  // From the last column backwards, a band ends where a column wants more lanes, or pieces.
  std::size_t begin = columns_.view.rows;
  for (; begin > 0; --begin) {
    const std::uint64_t length = columns.offsets[begin] - columns.offsets[begin - 1];
    if (length > tuning.piece) break;
    const unsigned lanes = lanes_for(length, width_, tuning);
    if (bands_.empty() || lanes > bands_.back().lanes) bands_.push_back({begin, begin, lanes});
    --bands_.back().begin;
  }
  cut_long_columns(columns.view(), begin, tuning.piece);
}

void TransposedProduct::cut_long_columns(const SparseView& columns, std::size_t count, unsigned piece) {
  std::vector<std::uint64_t> offsets;
  std::vector<std::uint64_t> firsts{0};
  for (std::size_t column = 0; column < count; ++column) {
    for (auto entry = columns.offsets[column]; entry < columns.offsets[column + 1]; entry += piece)
      offsets.push_back(entry);
    firsts.push_back(offsets.size());
  }
  piece_sums_ = DeviceArray<CompensatedSum>(offsets.size() * width_);
  offsets.push_back(columns.offsets[count]);
  piece_offsets_ = DeviceArray<std::uint64_t>(offsets);
  first_pieces_ = DeviceArray<std::uint64_t>(firsts);
}

void TransposedProduct::run(const double* row_values, bool squares, double* out) const {
  RowProduct product{columns_.view, row_values, width_, nullptr, 1, compensated_};
  product.squares = squares;
  for (const Band& band : bands_) {
    product.matrix.offsets = columns_.view.offsets + band.begin;
    product.matrix.rows = band.end - band.begin;
    product.out = out + band.begin * width_;
    product.lanes = band.lanes;
    multiply(product);
  }
  product.matrix.offsets = piece_offsets_.data();
  product.matrix.rows = piece_offsets_.size() - 1;
  product.unrounded = piece_sums_.data();
  product.lanes = piece_lanes_;
  multiply(product);
  const std::size_t items = (first_pieces_.size() - 1) * width_;
  launch(add_pieces, items * kWarp, first_pieces_.data(), piece_sums_.data(), items, width_, out);
}

}  // namespace sparsefit::gpu
