#pragma once

#include <span>

#include "data/dataset.hpp"

namespace sparsefit::cpu {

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

}  // namespace sparsefit::cpu
