#pragma once

#include "design/products/products.hpp"
#include "inference/restated/restated_fit.hpp"

namespace sparsefit {

/// The rows of a restated fit at some parameters. Per-row arrays are rows × width, and count each row by its share.
///
/// A row is separated if the loss can only reach its least value by predicting that row without fail. It then counts
/// for nothing. With softmax that can happen to each wrong class of a row.
class RowLikelihood {
 public:
  RowLikelihood(const RestatedFit& fit, ConstSpan parameters);

  [[nodiscard]] std::size_t rows() const { return rows_.matrix.rows; }
  [[nodiscard]] double loss() const { return loss_; }
  [[nodiscard]] ConstSpan slopes() const { return slopes_; }
  [[nodiscard]] double margin(std::size_t row) const { return margins_[row]; }
  /// Between two outputs.
  [[nodiscard]] double curvature(std::size_t row, std::size_t k = 0, std::size_t l = 0) const {
    if (width_ == 1) return bends_[row];
    const double* p = &bends_[row * width_];
    return rows_.weights[row] * p[k] * ((k == l ? 1 : 0) - p[l]);
  }
  [[nodiscard]] bool counts(std::size_t row) const { return rows_.weights[row] > 0 && (width_ > 1 || gone_[row] == 0); }

  /// For visits out of order.
  void prefetch(std::size_t row) const {
    const Design& matrix = rows_.matrix;
    matrix.prefetch(row, row);
    if (matrix.dense.width > 0) __builtin_prefetch(matrix.dense.cell(row, matrix.dense.width - 1));
    __builtin_prefetch(&slopes_[row * width_]);
    __builtin_prefetch(&bends_[row * width_]);
  }

  /// X · parameters.
  [[nodiscard]] Buffer<double> forward(ConstSpan parameters) const;
  /// Xᵀ · row values, with the entries squared or not.
  [[nodiscard]] Buffer<double> backward(ConstSpan values, bool squared = false);
  /// The loss's Hessian times a direction, given forward(direction).
  [[nodiscard]] Buffer<double> bend(ConstSpan change);

  /// Adds length · change to the margins.
  void move(ConstSpan change, double length);
  /// The largest change among the rows that count.
  [[nodiscard]] double reach(ConstSpan change) const;
  /// Puts the curvature that the model expects in place of the one at the observed target. False if they are the same.
  bool expect_curvature();

  /// Finds the rows that a free column separates by itself, and flags such columns.
  void separate_by_columns(std::span<std::uint8_t> is_separating);
  /// If this change takes some rows far toward a sure prediction, and none the other way, those are separated.
  bool separate_along(ConstSpan change);

 private:
  void differentiate();
  double differentiate_classes(std::size_t row);
  /// The way that a row's margin can go for ever while its loss falls: 1, −1, or 0 for neither.
  [[nodiscard]] double open_end(std::size_t row) const;

  const RestatedFit& fit_;
  const TrainingRows& rows_;
  LossTraits traits_;
  std::size_t width_;
  Products products_;
  Buffer<double> margins_, slopes_;
  Buffer<double> bends_;       ///< curvatures or, for softmax, probabilities
  Buffer<std::uint8_t> gone_;  ///< rows × outputs
  double loss_ = 0;
};

}  // namespace sparsefit
