#pragma once

#include <limits>
#include <span>

#include "base/portable.hpp"

namespace sparsefit {

struct ValueRange {
  double lowest = std::numeric_limits<double>::infinity();
  double highest = -std::numeric_limits<double>::infinity();
  double least_magnitude = std::numeric_limits<double>::infinity();

  void include(const ValueRange& other) {
    lowest = smaller(lowest, other.lowest);
    highest = larger(highest, other.highest);
    least_magnitude = smaller(least_magnitude, other.least_magnitude);
  }
};

/// What some values are like. Unless they are finite, the rest says nothing.
struct ValueSurvey {
  ValueRange range;  ///< of the non-zeros
  std::size_t nonzeros = 0;
  bool fits_floats = true;
  bool is_finite = true;

  void include(const ValueSurvey& other) {
    range.include(other.range);
    nonzeros += other.nonzeros;
    fits_floats = fits_floats && other.fits_floats;
    is_finite = is_finite && other.is_finite;
  }
};

ValueSurvey survey_values(std::span<const double> values);
ValueSurvey survey_values(std::span<const float> values);

}  // namespace sparsefit
