#include "linalg/value_survey.hpp"

#include <algorithm>
#include <cmath>

#define SPARSEFIT_WIDE_KERNELS
#include "linalg/dispatch.hpp"
#include "runtime/parallel.hpp"

#undef HWY_TARGET_INCLUDE
#define HWY_TARGET_INCLUDE "linalg/value_survey.cpp"
#include <hwy/foreach_target.h>
#include <hwy/highway.h>

HWY_BEFORE_NAMESPACE();
namespace sparsefit::HWY_NAMESPACE {
namespace hn = hwy::HWY_NAMESPACE;

template <class T>
ValueSurvey survey_typed(const T* values, std::size_t size) {
  constexpr hn::CappedTag<T, 64 / sizeof(T)> kWide;
  constexpr std::size_t kWidth = hn::MaxLanes(kWide);
  const auto zero = hn::Zero(kWide);
  const auto infinity = hn::Set(kWide, INFINITY);
  auto lowest = infinity, highest = hn::Neg(infinity), least = infinity, rounding = zero, poison = zero;
  std::size_t nonzeros = 0;
  std::array<T, kWidth> padded{};
  std::copy_n(values + size / kWidth * kWidth, size % kWidth, padded.data());
  for (std::size_t i = 0; i < size; i += kWidth) {
    const auto value = hn::LoadU(kWide, i + kWidth <= size ? values + i : padded.data());
    const auto is_zero = value == zero;
    nonzeros += kWidth - hn::CountTrue(kWide, is_zero);
    const auto raised = hn::IfThenElse(is_zero, infinity, value);
    lowest = hn::Min(lowest, raised);
    highest = hn::Max(highest, hn::IfThenElse(is_zero, hn::Neg(infinity), value));
    least = hn::Min(least, hn::Abs(raised));
    poison = hn::Or(poison, hn::Abs(zero * value));
    if constexpr (std::is_same_v<T, double>) {
      const hn::Rebind<float, decltype(kWide)> floats;
      rounding = hn::Or(rounding, hn::Abs(value - hn::PromoteTo(kWide, hn::DemoteTo(floats, value))));
    }
  }
  const ValueRange range{hn::GetLane(hn::MinOfLanes(kWide, lowest)), hn::GetLane(hn::MaxOfLanes(kWide, highest)),
                         hn::GetLane(hn::MinOfLanes(kWide, least))};
  return {range, nonzeros, hn::AllTrue(kWide, rounding == zero), hn::AllTrue(kWide, poison == zero)};
}

ValueSurvey survey_doubles(const double* values, std::size_t size) { return survey_typed(values, size); }
ValueSurvey survey_floats(const float* values, std::size_t size) { return survey_typed(values, size); }

}  // namespace sparsefit::HWY_NAMESPACE
HWY_AFTER_NAMESPACE();

#if HWY_ONCE
namespace sparsefit {

namespace {

template <class T>
ValueSurvey survey_pieces(std::span<const T> values, ValueSurvey (*survey)(const T*, std::size_t)) {
  constexpr std::size_t kValuesPerPiece = std::size_t{1} << 17;
  std::vector<ValueSurvey> pieces(divide_up(values.size(), kValuesPerPiece));
  parallel_pieces(values.size(), kValuesPerPiece, values.size() / 4, [&](std::size_t begin, std::size_t end) {
    pieces[begin / kValuesPerPiece] = survey(values.data() + begin, end - begin);
  });
  ValueSurvey whole;
  for (const ValueSurvey& piece : pieces) whole.include(piece);
  return whole;
}

}  // namespace

ValueSurvey survey_values(std::span<const double> values) {
  return survey_pieces(values, SPARSEFIT_WIDEST(survey_doubles));
}
ValueSurvey survey_values(std::span<const float> values) {
  return survey_pieces(values, SPARSEFIT_WIDEST(survey_floats));
}

}  // namespace sparsefit
#endif
