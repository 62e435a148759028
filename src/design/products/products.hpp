#pragma once

#include <functional>
#include <optional>

#include "design/design.hpp"
#include "design/products/scatter_product.hpp"

namespace sparsefit {

/// Runs a product over all rows, in parallel. Only sparse rows are summed with compensation.
void multiply(const Blocks& matrix, const RowProduct& product);

/// One fit's products with `width` vectors, each on the layout that suits it. The choice depends on the data and on
/// this object's products so far, and never on the threads or on other fits.
class Products {
 public:
  /// With `compensated`, both products carry their rounding errors.
  Products(const Design& matrix, std::size_t width, bool compensated = false);

  /// out = X · table + bias − subtract. The last may be null.
  void forward(const double* table, const double* bias, const double* subtract, double* out) const;
  /// out = Xᵀ · row_values, with the entries squared or not.
  void backward(const double* row_values, bool squared, double* out);

  /// Changes the values of the rows [begin, end) in place, on any thread.
  using RowMap = std::function<void(std::size_t begin, std::size_t end)>;
  /// values = map(X · table + bias), and then table = Xᵀ · values, for which dense cells are read only once. If it
  /// `may_round`, it turns to single precision, good to about seven digits, once that has saved what its copy costs.
  void there_and_back(double* table, const double* bias, const RowMap& map, bool may_round, double* values);

 private:
  template <class T>
  void pass_through(const Blocks& layout, ScatterProduct& scatter, const RowProduct& product, const RowMap& map,
                    double* table);
  bool gathers();
  void multiply_stored_transposed(const double* row_values, bool squared, double* out);
  [[nodiscard]] std::size_t first_computed() const { return (matrix_.columns - matrix_.computed->size()) * width_; }

  Design matrix_;
  std::size_t width_;
  bool compensated_;
  Blocks layout_;  ///< a dense copy from the first backward product on, so that scoring alone makes none
  ScatterProduct scatter_;
  std::size_t sparse_products_ = 0;
  bool gathers_ = false;
  std::optional<Design::Bargain> bargain_;  ///< with the part of its price that is yet to be saved
  Blocks rough_layout_;
  std::optional<ScatterProduct> rough_scatter_;
};

}  // namespace sparsefit
