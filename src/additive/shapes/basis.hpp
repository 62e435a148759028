#pragma once

#include "terms/encoding.hpp"

namespace sparsefit {

/// The functions of an axis whose weights a fit finds, by their values at its knots or levels. Each has the mean 0 on
/// the training rows. Wigglier ones are smaller, so that one plain penalty on all of them asks for smoothness.
struct Basis {
  std::size_t functions = 0;
  std::vector<double> values;  ///< (places + 2) × functions, of which the last two rows are zeros

  [[nodiscard]] const double* at(std::size_t place) const { return &values[place * functions]; }
  double* at(std::size_t place) { return &values[place * functions]; }
};

/// First a straight line in standard deviations. Then ever faster waves or, on a monotone axis, a ramp per piece. Only
/// the line goes on to an end knot that has no rows.
Basis curve_basis(const ShapeAxis& axis);

/// Waves, or a function per level.
Basis pair_basis(const ShapeAxis& axis);

}  // namespace sparsefit
