#pragma once

#include "additive/shapes/basis.hpp"
#include "data/dataset.hpp"

namespace sparsefit {

/// Per axis and row, the number or the place of the level; NaN for none. The axes need no knots yet.
std::vector<Buffer<double>> read_axes(const Dataset& data, const Encoding& encoding, std::span<const ShapeAxis> axes);

/// An axis with the place of each row on it.
struct PlacedAxis {
  /// `values` are as read_axes gives them. If the axis has no shares yet, the rows' weights give those.
  PlacedAxis(ShapeAxis own, bool is_of_pair, std::span<const double> values, std::span<const double> weights);

  /// Writes the values of the first so many functions in a row.
  void evaluate(const Basis& functions, std::size_t row, std::size_t count, double* __restrict out) const {
    const double* low = functions.at(places[row]);
    const double* high = low + functions.functions;
    const double fraction = fractions.empty() ? 0 : fractions[row];
    for (std::size_t f = 0; f < count; ++f) out[f] = low[f] + fraction * (high[f] - low[f]);
  }

  ShapeAxis axis;
  Basis basis;
  Buffer<std::uint8_t> places;  ///< per row; the axis's size for none
  Buffer<float> fractions;      ///< per row; empty for levels
};

/// A curve or a pair. Its functions are the products of those of its axes, with the second running fastest.
struct Shape {
  std::shared_ptr<const PlacedAxis> across;  ///< null for a curve
  std::shared_ptr<const PlacedAxis> along;

  [[nodiscard]] std::size_t functions() const {
    return (across ? across->basis.functions : 1) * along->basis.functions;
  }
  [[nodiscard]] std::vector<ShapeAxis> axes() const {
    return across ? std::vector{across->axis, along->axis} : std::vector{along->axis};
  }
};

/// Curves and pairs with these axes, on the rows of some data.
std::vector<Shape> place_shapes(const Dataset& data, const Encoding& encoding,
                                std::span<const std::vector<ShapeAxis>> shapes);

}  // namespace sparsefit
