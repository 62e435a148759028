#pragma once

#include "model/model.hpp"

namespace sparsefit {

/// A model's weights, laid out for the columns of some matrix.
class Predictor {
 public:
  /// Per column, `positions` has its place in the model's features, or their number. The model must outlive this.
  Predictor(const Model& model, std::span<const std::uint32_t> positions);
  /// Borrows weights that are laid out already, with a row per column and a column per output. They are doubles, and
  /// either all sparse or dense by rows.
  Predictor(const Blocks& weights, std::span<const double> intercept) : weights_(weights), intercept_(intercept) {}

  /// Fills rows × outputs values of x·w + b.
  void margins(const Blocks& x, std::span<double> out) const;
  /// Fills a value per row: x·w for the model's null weights.
  void null_margins(const Blocks& x, std::span<double> out) const;

 private:
  Blocks weights_;
  std::span<const double> intercept_;
  // What a model's weights were copied into.
  Buffer<double> table_;  ///< for a single fit
  Buffer<double> null_weights_;
  SparseMatrix by_column_;  ///< for a fit per label
};

/// Adds each row's offset, if there are any, to all its margins.
void add_offsets(std::span<const double> offsets, std::span<double> margins);

}  // namespace sparsefit
