#pragma once

#include <vector>

#include "design/blocks.hpp"
#include "linalg/tile_products.hpp"

namespace sparsefit {

/// A dense block's share of a product with `width` vectors, in the precision T, a tile of rows at a time. Floats are
/// scaled by their largest, so that they neither overflow nor turn subnormal.
template <class T>
class DenseProduct {
 public:
  DenseProduct(const DenseBlock& block, std::size_t width, bool is_squared = false)
      : block_(block), width_(width), is_squared_(is_squared) {}

  /// The rows of a tile, which stays in a core's second cache.
  [[nodiscard]] std::size_t height() const;

  /// `table` has `width` numbers for each column of the matrix.
  void set_table(const double* table);
  /// out[row] += row · table. From any thread.
  void add_forward(std::size_t begin, std::size_t end, double* out) const;

  /// Clears the sums of so many parts.
  void start_sums(std::size_t parts) { sums_ = Buffer<double>::zeros(parts * width_ * block_.width); }
  /// Adds Σ row_values[row] · row to a part's sums, at the block's places [first, last). Other threads may work on
  /// other parts or places.
  void add_backward(std::size_t part, std::size_t begin, std::size_t end, const double* row_values, std::size_t first,
                    std::size_t last);
  /// Adds up the parts, into the block's columns of a table.
  void write_sums(double* table);

 private:
  /// out += the product of these rows and places with `in`, which runs over the rows if `is_backward`.
  void add_tile(std::size_t begin, std::size_t end, std::size_t first, std::size_t last, bool is_backward,
                Vectors<const T> in, Vectors<double> out) const;

  DenseBlock block_;
  std::size_t width_;
  bool is_squared_;
  std::vector<T> table_;  ///< width × places
  double table_unit_ = 1;
  Buffer<double> sums_;  ///< parts × width × places
};

}  // namespace sparsefit
