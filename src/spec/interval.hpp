#pragma once

#include <cmath>

#include "base/portable.hpp"

namespace sparsefit {

/// The numbers from `lower` to `upper`. Either may be infinite.
struct Interval {
  double lower = -INFINITY;
  double upper = INFINITY;

  [[nodiscard]] SPARSEFIT_FORMULA double clamp(double value) const { return larger(lower, smaller(value, upper)); }
  [[nodiscard]] SPARSEFIT_FORMULA bool is_end(double value) const { return value <= lower || value >= upper; }
  [[nodiscard]] SPARSEFIT_FORMULA bool is_limited() const { return lower > -INFINITY || upper < INFINITY; }
  /// The slope of a function at `value`, or 0 if downhill leads outside.
  [[nodiscard]] SPARSEFIT_FORMULA double felt(double value, double slope) const {
    return larger(value >= upper ? 0 : -INFINITY, smaller(slope, value <= lower ? 0 : INFINITY));
  }
};

}  // namespace sparsefit
