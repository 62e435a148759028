#include "linalg/value_survey.hpp"

#include <cmath>
#include <vector>

#include "support/catch.hpp"

namespace sparsefit::test {

TEST_CASE("a survey notices one odd value at any place, and leaves zeros out of the range") {
  const std::size_t size = GENERATE(3U, 9U, 1030U);
  for (const std::size_t place : {std::size_t{2}, size / 2 + 1, size - 1}) {
    const auto with = [&](auto odd) {
      std::vector<decltype(odd)> values(size, 2);
      values[0] = 0;
      values[place] = odd;
      return survey_values(values);
    };
    for (const ValueSurvey& survey : {with(-0.5), with(-0.5F)}) {
      CHECK(survey.range.lowest == -0.5);
      CHECK(survey.range.highest == 2);
      CHECK(survey.range.least_magnitude == 0.5);
      CHECK(survey.nonzeros == size - 1);
      CHECK(survey.fits_floats);
      CHECK(survey.is_finite);
    }
    CHECK(with(7.0).range.lowest == 2);
    CHECK(with(7.0).range.highest == 7);
    for (const double wide : {0.1, 1e300, 1e-300}) {
      CHECK(!with(wide).fits_floats);
      CHECK(with(wide).is_finite);
    }
    for (const float bad : {NAN, INFINITY, -INFINITY}) {
      CHECK(!with(bad).is_finite);
      CHECK(!with(double{bad}).is_finite);
    }
  }
}

}  // namespace sparsefit::test
