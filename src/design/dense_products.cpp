#include "design/dense_products.hpp"

#include <vector>

#include "design/sparse/row_parts.hpp"
#include "linalg/panel_products.hpp"
#include "runtime/parallel.hpp"

namespace sparsefit {
namespace {

/// A block of rows and a band of columns stay in a core's second cache while the classes pass over them.
constexpr std::size_t kBlockRows = 64;
constexpr std::size_t kBandColumns = 256;
/// A part repays its own sums with so many rows.
constexpr std::size_t kLeastPartRows = 256;
/// A dense cell is about this many times cheaper than the elementary operation of parallel_tasks.
constexpr std::size_t kCellsPerOperation = 3;

}  // namespace

void multiply_dense(Panel<double> rows, const RowProduct& product) {
  const std::size_t width = product.width;
  auto table = Buffer<double>::zeros(width * rows.stride);
  for (std::size_t k = 0; k < width; ++k) {
    for (std::size_t j = 0; j < product.matrix.columns; ++j) table[k * rows.stride + j] = product.table[j * width + k];
  }
  const std::size_t height =
      kDenseRowMultiple * divide_up(std::min(kBlockRows, rows.rows / kMostParts + 1), kDenseRowMultiple);
  parallel_pieces(
      rows.rows, height, rows.rows * table.size() / kCellsPerOperation, [&](std::size_t begin, std::size_t end) {
        const std::size_t padded = divide_up(end - begin, kDenseRowMultiple) * kDenseRowMultiple;
        std::vector<double> dots(padded * width);
        add_panel_product({rows.values + begin * rows.stride, padded, rows.stride}, table.data(), width, dots.data());
        for (std::size_t row = begin, i = begin * width; row < end; ++row) {
          for (std::size_t k = 0; k < width; ++k, ++i) {
            const double subtracted = product.subtract == nullptr ? 0 : product.subtract[i];
            product.out[i] = dots[i - begin * width] + (product.bias[k] - subtracted);
          }
        }
      });
}

void multiply_dense_transposed(Panel<double> rows, std::size_t columns, const double* row_values, std::size_t width,
                               double* out) {
  const std::size_t part_rows = std::max(divide_up<std::size_t>(rows.rows, kMostParts), kLeastPartRows);
  const std::size_t parts = divide_up(rows.rows, part_rows);
  const std::size_t bands = divide_up(rows.stride, kBandColumns);
  const std::size_t size = width * rows.stride;
  auto sums = Buffer<double>::zeros(parts * size);
  parallel_tasks(parts * bands, rows.rows * size / kCellsPerOperation, [&](std::size_t task) {
    const std::size_t part = task / bands;
    const std::size_t first = task % bands * kBandColumns;
    const std::size_t end = std::min((part + 1) * part_rows, rows.rows);
    for (std::size_t top = part * part_rows; top < end; top += kBlockRows) {
      add_transposed_panel_product(
          {rows.values + top * rows.stride + first, std::min(kBlockRows, end - top), rows.stride},
          std::min(kBandColumns, rows.stride - first), row_values + top * width, width, &sums[part * size + first]);
    }
  });
  for (std::size_t part = 1; part < parts; ++part) add_scaled(1, &sums[part * size], size, sums.data());
  for (std::size_t k = 0; k < width; ++k) {
    for (std::size_t j = 0; j < columns; ++j) out[j * width + k] = sums[k * rows.stride + j];
  }
}

}  // namespace sparsefit
