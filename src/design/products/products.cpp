#include "design/products/products.hpp"

#include "design/paging.hpp"
#include "design/products/dense_products.hpp"
#include "design/row_parts.hpp"
#include "runtime/parallel.hpp"

namespace sparsefit {
namespace {

/// Transposing costs about as much as so many backward products, so a fit that needs no more does without.
constexpr std::size_t kProductsBeforeTranspose = 14;
/// With several classes, the rows' values outgrow the cache, so gathering wins only where the parts are this few.
constexpr std::size_t kMostPartsWithClasses = 8;
/// Fewer sums stay in a core's cache. Scattering is then faster, unless the product is long enough for many cores.
constexpr std::size_t kLeastGatheredSums = 32'768;
constexpr std::uint64_t kLeastGatheredEntries = 4'000'000;
/// A part of the rows repays its own dense sums with so many. Wide rows are also cut, into strips of so many places.
constexpr std::size_t kLeastPartRows = 256;
constexpr std::size_t kStripPlaces = 512;
/// A dense cell is about this many times cheaper than the elementary operation of parallel_tasks.
constexpr std::size_t kCellsPerOperation = 3;

std::size_t product_work(const Blocks& matrix, std::size_t width) {
  return (matrix.scattered() + matrix.rows + matrix.rows * matrix.dense.width / kCellsPerOperation) * width;
}

std::size_t dense_part_rows(const Blocks& matrix) {
  return kLeastPartRows * (1 + matrix.rows / (kMostParts * kLeastPartRows));
}

/// The rows [begin, end) of a product whose table `dense` has.
template <class T>
void multiply_tile(const Blocks& matrix, const RowProduct& product, const DenseProduct<T>& dense, std::size_t begin,
                   std::size_t end) {
  const std::size_t width = product.width;
  if (matrix.has_sparse()) {
    multiply_rows(matrix.sparse, product, begin, end);
  } else {
    for (std::size_t k = 0; k < width; ++k) {
      for (std::size_t i = begin * width + k; i < end * width; i += width)
        product.out[i] = product.bias[k] - (product.subtract == nullptr ? 0 : product.subtract[i]);
    }
  }
  for (std::size_t k = 0; k < width && matrix.bands.count > 0; ++k) {
    for (std::size_t row = begin; row < end; ++row) {
      double sum = 0;
      for (const std::uint32_t column : matrix.bands.of_row(row)) sum += product.table[column * width + k];
      product.out[row * width + k] += sum;
    }
  }
  dense.add_forward(begin, end, product.out);
}

void multiply_dense_transposed(const Blocks& matrix, const double* row_values, std::size_t width, bool squared,
                               double* out) {
  DenseProduct<double> dense(matrix.dense, width, squared);
  const std::size_t part_rows = dense_part_rows(matrix);
  const std::size_t parts = divide_up(matrix.rows, part_rows);
  const std::size_t strips = divide_up(matrix.dense.width, kStripPlaces);
  dense.start_sums(std::max<std::size_t>(parts, 1));
  parallel_tasks(parts * strips, product_work(matrix, width), [&](std::size_t task) {
    const std::size_t part = task / strips;
    const std::size_t first = task % strips * kStripPlaces;
    dense.add_backward(part, part * part_rows, std::min((part + 1) * part_rows, matrix.rows), row_values, first,
                       std::min(first + kStripPlaces, matrix.dense.width));
  });
  dense.write_sums(out);
}

}  // namespace

void multiply(const Blocks& matrix, const RowProduct& product) {
  DenseProduct<double> dense(matrix.dense, product.width, product.squared);
  dense.set_table(product.table);
  const std::size_t work = product_work(matrix, product.width);
  if (!matrix.is_sparse()) {
    return parallel_pieces(matrix.rows, dense.height(), work, [&](std::size_t begin, std::size_t end) {
      multiply_tile(matrix, product, dense, begin, end);
    });
  }
  const auto cuts =
      cut_rows(matrix, std::min<std::size_t>(work / (1 << 15) + 1, matrix.paged == 0 ? 32 * thread_count() : 4));
  parallel_tasks(cuts.size() - 1, work, [&](std::size_t part) {
    for_row_blocks(matrix.sparse, cuts[part], cuts[part + 1],
                   [&](std::size_t begin, std::size_t end) { multiply_tile(matrix, product, dense, begin, end); });
  });
}

Products::Products(const Design& matrix, std::size_t width, bool compensated)
    : matrix_(matrix),
      width_(width),
      compensated_(compensated),
      layout_(compensated ? matrix.as_rows() : Blocks(matrix)),
      scatter_(layout_, width, compensated) {}

void Products::forward(const double* table, const double* bias, const double* subtract, double* out) const {
  multiply(layout_, {table, width_, out, bias, subtract, compensated_});
  if (matrix_.computed) matrix_.computed->add_forward(table + first_computed(), width_, out);
}

/// Scattering has few parts where the columns are many, and then it also misses the cache.
bool Products::gathers() {
  if (compensated_ || !layout_.is_sparse() || layout_.nonzeros() < kSmallestParallelWork) return false;
  if (layout_.columns * width_ < kLeastGatheredSums && layout_.nonzeros() < kLeastGatheredEntries) return false;
  if (sparse_products_++ == kProductsBeforeTranspose)
    gathers_ = scatter_parts(layout_) <= (width_ == 1 ? kMostParts - 1 : kMostPartsWithClasses) &&
               matrix_.has_room_to_transpose();
  return gathers_;
}

void Products::backward(const double* row_values, bool squared, double* out) {
  multiply_stored_transposed(row_values, squared, out);
  if (matrix_.computed) matrix_.computed->backward(row_values, width_, squared, out + first_computed());
}

void Products::multiply_stored_transposed(const double* row_values, bool squared, double* out) {
  if (!compensated_ && !squared && layout_.is_sparse() && matrix_.suits_dense())
    scatter_ = ScatterProduct(layout_ = matrix_.fastest(), width_, false);
  if (gathers()) {
    const std::vector<double> zeros(width_);
    return multiply(matrix_.transposed(),
                    {.table = row_values, .width = width_, .out = out, .bias = zeros.data(), .squared = squared});
  }
  squared ? scatter_.run_squared(row_values, out) : scatter_.run(row_values, out);
  if (layout_.dense.width > 0) multiply_dense_transposed(layout_, row_values, width_, squared, out);
}

template <class T>
void Products::pass_through(const Blocks& layout, ScatterProduct& scatter, const RowProduct& product, const RowMap& map,
                            double* table) {
  DenseProduct<T> dense(layout.dense, width_);
  dense.set_table(table);
  const std::size_t part_rows = dense_part_rows(layout);
  dense.start_sums(divide_up(layout.rows, part_rows));
  parallel_pieces(layout.rows, part_rows, product_work(layout, width_), [&](std::size_t first, std::size_t last) {
    for (std::size_t begin = first; begin < last; begin += dense.height()) {
      const std::size_t end = std::min(begin + dense.height(), last);
      multiply_tile(layout, product, dense, begin, end);
      map(begin, end);
      dense.add_backward(first / part_rows, begin, end, product.out, 0, layout.dense.width);
    }
  });
  scatter.run(product.out, table);
  dense.write_sums(table);
}

void Products::there_and_back(double* table, const double* bias, const RowMap& map, bool may_round, double* values) {
  const RowProduct product{table, width_, values, bias};
  if (may_round && !compensated_ && !rough_scatter_) {
    if (!bargain_) bargain_ = matrix_.float_bargain();
    bargain_->price -= 2 * bargain_->saving * std::sqrt(static_cast<double>(width_));
    if (bargain_->price < 0) rough_scatter_.emplace(rough_layout_ = matrix_.in_floats(), width_, false);
  }
  if (may_round && rough_scatter_) return pass_through<float>(rough_layout_, *rough_scatter_, product, map, table);
  if (layout_.dense.width > 0 && layout_.rows > kLeastPartRows && !matrix_.computed)
    return pass_through<double>(layout_, scatter_, product, map, table);
  forward(table, bias, nullptr, values);
  map(0, layout_.rows);
  backward(values, false, table);
}

}  // namespace sparsefit
