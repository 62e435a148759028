// Sixteen floats, one per fit. Included once per instruction set.
#if defined(SPARSEFIT_LANE_VECTOR_INL) == defined(HWY_TARGET_TOGGLE)
#ifdef SPARSEFIT_LANE_VECTOR_INL
#undef SPARSEFIT_LANE_VECTOR_INL
#else
#define SPARSEFIT_LANE_VECTOR_INL
#endif

#include <hwy/highway.h>

#include <numbers>

#include "analysis/lanes/lane_path.hpp"

HWY_BEFORE_NAMESPACE();
namespace sparsefit::HWY_NAMESPACE::in_step {

namespace hn = hwy::HWY_NAMESPACE;
constexpr hn::CappedTag<float, kFitLanes> kTag;
constexpr std::size_t kWidth = hn::MaxLanes(kTag);
using Register = hn::Vec<hn::CappedTag<float, kFitLanes>>;

/// Lanes never mix and no operation is fused, so each lane has the same bytes on every processor.
struct alignas(sizeof(PerLane)) Lanes {
  Lanes() = default;
  // A compiler's own copy goes in narrower pieces, and a load that follows must then wait for all of them.
  Lanes(const Lanes& other) { *this = other; }
  Lanes& operator=(const Lanes& other) {  // NOLINT(bugprone-unhandled-self-assignment,cert-oop54-cpp)
#pragma GCC unroll 16
    for (std::size_t at = 0; at < kFitLanes / kWidth; ++at) parts[at] = other.parts[at];
    return *this;
  }

  Register parts[kFitLanes / kWidth];  // NOLINT(modernize-avoid-c-arrays): a template would drop the attributes
};

/// Applies a formula of registers to all parts.
template <class Formula, class... Arguments>
HWY_INLINE Lanes each(const Formula& formula, const Arguments&... arguments) {
  Lanes result;
#pragma GCC unroll 16
  for (std::size_t at = 0; at < kFitLanes / kWidth; ++at) result.parts[at] = formula(arguments.parts[at]...);
  return result;
}

#define SPARSEFIT_PER_LANE(name, formula)                              \
  HWY_INLINE Lanes name(const Lanes& a, const Lanes& b) {              \
    return each([](Register x, Register y) { return formula; }, a, b); \
  }
SPARSEFIT_PER_LANE(operator+, hn::Add(x, y))
SPARSEFIT_PER_LANE(operator-, hn::Sub(x, y))
SPARSEFIT_PER_LANE(operator*, hn::Mul(x, y))
SPARSEFIT_PER_LANE(operator/, hn::Div(x, y))
// Processors differ in what their own minimum and maximum make of NaN and −0.
SPARSEFIT_PER_LANE(max, hn::IfThenElse(hn::Lt(x, y), y, x))
SPARSEFIT_PER_LANE(min, hn::IfThenElse(hn::Lt(y, x), y, x))
/// b where a is above 0, and else 0.
SPARSEFIT_PER_LANE(if_positive, hn::IfThenElseZero(hn::Gt(x, hn::Zero(kTag)), y))
#undef SPARSEFIT_PER_LANE

HWY_INLINE Lanes all(float value) {
  return each([=] { return hn::Set(kTag, value); });
}
HWY_INLINE Lanes abs(const Lanes& a) {
  return each([](Register x) { return hn::Abs(x); }, a);
}
HWY_INLINE Lanes sqrt(const Lanes& a) {
  return each([](Register x) { return hn::Sqrt(x); }, a);
}
HWY_INLINE Lanes operator*(float factor, const Lanes& a) { return all(factor) * a; }
HWY_INLINE Lanes operator-(const Lanes& a) { return all(0) - a; }
HWY_INLINE void operator+=(Lanes& a, const Lanes& b) { a = a + b; }
HWY_INLINE Lanes clamp(const Lanes& a, const Lanes& size) { return min(max(a, -size), size); }
/// a / b where b is above 0, and else 0.
HWY_INLINE Lanes ratio(const Lanes& a, const Lanes& b) { return if_positive(b, a / b); }

/// Whether some lane is above 0, or NaN.
HWY_INLINE bool any_positive(const Lanes& a) {
  bool is_none = true;
  for (const Register& part : a.parts) is_none &= hn::AllTrue(kTag, hn::Le(part, hn::Zero(kTag)));
  return !is_none;
}

HWY_INLINE bool is_finite(const Lanes& a) { return !any_positive(0.0F * a); }

HWY_INLINE Lanes load(const PerLane& values) {
  Lanes result;
  for (std::size_t at = 0; at < kFitLanes / kWidth; ++at) result.parts[at] = hn::LoadU(kTag, &values[at * kWidth]);
  return result;
}

HWY_INLINE PerLane unload(const Lanes& a) {
  PerLane values;
  for (std::size_t at = 0; at < kFitLanes / kWidth; ++at) hn::StoreU(a.parts[at], kTag, &values[at * kWidth]);
  return values;
}

HWY_INLINE float largest(const Lanes& a) {
  Register top = a.parts[0];
  for (const Register& part : a.parts) top = hn::Max(top, part);
  return hn::GetLane(hn::MaxOfLanes(kTag, top));
}

/// eˣ = 2ⁿ · e^r, with |r| ≤ ln 2 / 2. The exponent is cut off, so that products of a few results are normal floats.
HWY_INLINE Lanes exp(const Lanes& exponent) {
  constexpr float kLargestExponent = 40;
  constexpr float kRounder = 0x1.8p23F + 127;  // adding it leaves n + 127 in the lowest bits
  const Lanes x = clamp(exponent, all(kLargestExponent));
  const Lanes shifted = std::numbers::log2e_v<float> * x + all(kRounder);
  const Lanes r = x - std::numbers::ln2_v<float> * (shifted - all(kRounder));
  Lanes series = all(1.0F / 720);
  for (const float term : {1.0F / 120, 1.0F / 24, 1.0F / 6, 0.5F, 1.0F, 1.0F}) series = series * r + all(term);
  const hn::RebindToUnsigned<decltype(kTag)> bits;
  return series * each([=](Register n) { return hn::BitCast(kTag, hn::ShiftLeft<23>(hn::BitCast(bits, n))); }, shifted);
}

/// Three sums that one loop takes.
struct Triple {
  Lanes first, second, third;
};
HWY_INLINE void operator+=(Triple& a, const Triple& b) {
  a.first += b.first;
  a.second += b.second;
  a.third += b.third;
}

/// The sum of term(0) .. term(count − 1). Summing in blocks keeps the rounding of long sums small.
template <class Term>
HWY_INLINE HWY_FLATTEN auto sum_of(std::size_t count, const Term& term) {
  constexpr std::size_t kBlock = 1024;
  using Sum = decltype(term(count));
  Sum total{};
  for (std::size_t at = 0; at < count;) {
    const std::size_t end = std::min(count, at + kBlock);
    Sum even{};
    // A single sum would wait for its last addition.
    if constexpr (std::is_same_v<Sum, Lanes>) {
      Sum odd{};
      for (; at + 1 < end; at += 2) {
        even += term(at);
        odd += term(at + 1);
      }
      total += odd;
    }
    for (; at < end; ++at) even += term(at);
    total += even;
  }
  return total;
}

/// Starts as zeros, on a cache line, and in huge pages if it is large.
template <class T>
class LaneArray : public std::span<T> {
 public:
  explicit LaneArray(std::size_t size = 0) : memory_(Buffer<char>::zeros((size + 1) * sizeof(T))) {
    char* start = memory_.data() + -reinterpret_cast<std::uintptr_t>(memory_.data()) % alignof(T);
    std::span<T>::operator=({reinterpret_cast<T*>(start), size});
  }

 private:
  Buffer<char> memory_;
};

}  // namespace sparsefit::HWY_NAMESPACE::in_step
HWY_AFTER_NAMESPACE();

#endif
