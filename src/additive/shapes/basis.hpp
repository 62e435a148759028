#pragma once

#include "terms/encoding.hpp"

namespace sparsefit {

/// The functions of an axis whose weights a fit finds, by their values at its knots or levels. Each has the mean 0 on
/// the training rows. Wigglier ones are smaller, so that one plain penalty on all of them asks for smoothness.
struct Basis {
  std::size_t functions = 0;
  std::size_t lines = 0;       ///< how many of them, at the start, are straight and have the variance 1
  std::vector<double> values;  ///< (places + 2) × functions, of which the last two rows are zeros

  [[nodiscard]] const double* at(std::size_t place) const { return &values[place * functions]; }
  double* at(std::size_t place) { return &values[place * functions]; }
};

/// First a straight line, which alone goes on to an end knot without rows. An end knot with rows has wild values, and a
/// line of its own, so that they cannot bend the rest. Then ever faster waves or, on a monotone axis, a ramp per piece.
Basis curve_basis(const ShapeAxis& axis);

/// Waves, or a function per level.
Basis pair_basis(const ShapeAxis& axis);

}  // namespace sparsefit
