// Vector helpers shared by the kernel files; included once per instruction set.
#if defined(SPARSEFIT_LANES_INL) == defined(HWY_TARGET_TOGGLE)
#ifdef SPARSEFIT_LANES_INL
#undef SPARSEFIT_LANES_INL
#else
#define SPARSEFIT_LANES_INL
#endif

#include <hwy/contrib/math/math-inl.h>
#include <hwy/highway.h>

#include <array>
#include <cstddef>

#include "base/compensated.hpp"

HWY_BEFORE_NAMESPACE();
namespace sparsefit::HWY_NAMESPACE {

namespace hn = hwy::HWY_NAMESPACE;
constexpr hn::CappedTag<double, 4> kTag;
constexpr std::size_t kLanes = hn::MaxLanes(kTag);
using Lanes = hn::Vec<hn::CappedTag<double, 4>>;

HWY_INLINE Lanes all(double value) { return hn::Set(kTag, value); }

/// Loads `count` values and pads with zeros.
HWY_INLINE Lanes load(const double* from, std::size_t count = kLanes) {
  if (count == kLanes) return hn::LoadU(kTag, from);
  std::array<double, kLanes> padded{};
  for (std::size_t lane = 0; lane < kLanes; ++lane) padded[lane] = lane < count ? from[lane] : 0;
  return hn::LoadU(kTag, padded.data());
}

HWY_INLINE void store(Lanes values, double* to, std::size_t count = kLanes) {
  if (count == kLanes) return hn::StoreU(values, kTag, to);
  std::array<double, kLanes> padded;
  hn::StoreU(values, kTag, padded.data());
  for (std::size_t lane = 0; lane < kLanes; ++lane) {
    if (lane < count) to[lane] = padded[lane];
  }
}

/// Calls body(index, count) across [begin, end); only the last count is below kLanes.
template <class Body>
HWY_INLINE void for_lanes(std::size_t begin, std::size_t end, const Body& body) {
  for (; begin + kLanes <= end; begin += kLanes) body(begin, kLanes);
  if (begin < end) body(begin, end - begin);
}

HWY_INLINE double add_lanes(Lanes values) { return hn::GetLane(hn::SumOfLanes(kTag, values)); }

/// eˣ for x below 700, flushed to zero before it would turn subnormal and slow.
HWY_INLINE Lanes flushed_exp(Lanes x) {
  const auto vanishes = x < all(-700);
  return hn::IfThenZeroElse(vanishes, hn::Exp(kTag, hn::IfThenZeroElse(vanishes, x)));
}

/// CompensatedSum in every lane.
struct LaneSum {
  Lanes high;
  Lanes low;

  HWY_INLINE LaneSum() : high(all(0)), low(all(0)) {}
  HWY_INLINE void add(Lanes term) {
    const Lanes sum = high + term;
    const Lanes absorbed = sum - high;
    low = low + ((high - (sum - absorbed)) + (term - absorbed));
    high = sum;
  }
  HWY_INLINE void add_to(CompensatedSum& total) const {
    std::array<double, kLanes> highs;
    store(high, highs.data());
    for (const double part : highs) total.add(part);
    total.low += add_lanes(low);
  }
};

}  // namespace sparsefit::HWY_NAMESPACE
HWY_AFTER_NAMESPACE();

#endif
