#include "linalg/value_survey.hpp"

#include <algorithm>
#include <cmath>

#include "linalg/dispatch.hpp"

#undef HWY_TARGET_INCLUDE
#define HWY_TARGET_INCLUDE "linalg/value_survey.cpp"
#include <hwy/foreach_target.h>

#include "linalg/lanes-inl.hpp"

HWY_BEFORE_NAMESPACE();
namespace sparsefit::HWY_NAMESPACE {

ValueSurvey survey_range(const double* values, std::size_t size) {
  const hn::Rebind<float, decltype(kTag)> floats;
  Lanes lowest = all(INFINITY), highest = all(-INFINITY), least = all(INFINITY), rounding = all(0), poison = all(0);
  std::size_t nonzeros = 0;
  for_lanes(0, size, [&](std::size_t i, std::size_t count) {
    const Lanes value = load(values + i, count);
    const auto is_zero = value == all(0);
    nonzeros += kLanes - hn::CountTrue(kTag, is_zero);
    const Lanes raised = hn::IfThenElse(is_zero, all(INFINITY), value);
    lowest = hn::Min(lowest, raised);
    highest = hn::Max(highest, hn::IfThenElse(is_zero, all(-INFINITY), value));
    least = hn::Min(least, hn::Abs(raised));
    rounding = rounding + hn::Abs(value - hn::PromoteTo(kTag, hn::DemoteTo(floats, value)));
    poison = poison + all(0) * value;
  });
  const ValueRange range{hn::GetLane(hn::MinOfLanes(kTag, lowest)), hn::GetLane(hn::MaxOfLanes(kTag, highest)),
                         hn::GetLane(hn::MinOfLanes(kTag, least))};
  return {range, nonzeros, add_lanes(rounding) == 0, add_lanes(poison) == 0};
}

}  // namespace sparsefit::HWY_NAMESPACE
HWY_AFTER_NAMESPACE();

#if HWY_ONCE
namespace sparsefit {

ValueSurvey survey_values(std::span<const double> values) {
  return SPARSEFIT_BEST(survey_range)(values.data(), values.size());
}

ValueSurvey survey_values(std::span<const float> values) {
  ValueSurvey survey;
  std::array<double, 1024> widened;
  for (std::size_t begin = 0; begin < values.size(); begin += widened.size()) {
    const std::size_t size = std::min(widened.size(), values.size() - begin);
    std::copy_n(values.data() + begin, size, widened.data());
    survey.include(survey_values(std::span(widened).first(size)));
  }
  return survey;
}

}  // namespace sparsefit
#endif
