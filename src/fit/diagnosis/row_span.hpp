#pragma once

#include <optional>

#include "objective/objective.hpp"

namespace sparsefit {

/// The span of the rows that have a weight, centred if there is an intercept, over some columns in some units. Weights
/// that are orthogonal to it change no margin, so of all weights with the same margins, those within it are the
/// shortest.
class RowSpan {
 public:
  struct Column {
    std::uint32_t index;
    double factor;  ///< multiplies its entries
  };
  RowSpan(Objective& objective, std::vector<Column> columns);

  /// The part of a vector over those columns that lies in the span; all of it once the rest is shorter than
  /// `negligible`. Empty if that takes too many passes. It works on the host, and its memory follows the non-zeros.
  std::optional<Buffer<double>> project(ConstSpan vector, double negligible = 0);

 private:
  void multiply(ConstSpan vector, Span margins);
  void multiply_transposed(ConstSpan margins, Span vector);
  double dot_rows(ConstSpan left, ConstSpan right);

  Objective& objective_;
  const Problem& problem_;
  std::vector<Column> columns_;
  std::unique_ptr<Backend> backend_;  ///< with one output
  Buffer<double> weights_;            ///< over all columns and the intercept
};

}  // namespace sparsefit
