#include "linalg/tile_products.hpp"

#include <algorithm>
#include <array>
#include <type_traits>

#define SPARSEFIT_WIDE_KERNELS
#include "linalg/dispatch.hpp"

#undef HWY_TARGET_INCLUDE
#define HWY_TARGET_INCLUDE "linalg/tile_products.cpp"
#include <hwy/foreach_target.h>
#include <hwy/highway.h>

HWY_BEFORE_NAMESPACE();
namespace sparsefit::HWY_NAMESPACE {
namespace hn = hwy::HWY_NAMESPACE;

/// Four vectors of sums for each of so many outputs live in registers, of 32 with AVX-512 and of 16 otherwise.
constexpr std::size_t kOutputsAtOnce = HWY_MAX_BYTES >= 64 ? 5 : 2;
constexpr std::size_t kSumsPerOutput = 4;
/// So many lines are added up in registers, while as many more are fetched.
constexpr std::size_t kLinesAtOnce = 32;
/// With many outputs, storing the sums costs more than fetching the lines, and a squarer set of sums saves loads.
constexpr std::size_t kManyOutputs = 16;
constexpr std::size_t kLinesOfManyOutputs = 128;

/// Products in the precision T of a tile whose cells have the type Cell. Plain ones are neither shifted nor squared.
template <class T, class Cell, bool kIsPlain = true>
class TileKernel {
 public:
  HWY_INLINE TileKernel(const Tile& tile, Vectors<const T> in, Vectors<double> out) : tile_(tile), in_(in), out_(out) {}

  void run(Direction direction) const {
    if (tile_.length < kWidth) return run_short(direction);
    if (direction == Direction::along) return along<kOutputsAtOnce>(0);
    const std::size_t depth = in_.count > kManyOutputs ? kLinesOfManyOutputs : kLinesAtOnce;
    for (std::size_t top = 0; top < tile_.lines; top += depth) {
      const std::size_t end = std::min(top + depth, tile_.lines);
      std::size_t at = 0;
      for (; in_.count > kManyOutputs && at + 3 * kWidth <= tile_.length; at += 3 * kWidth)
        across<4, 3>(top, end, 0, at, false);
      for (; at + kSumsPerOutput * kWidth <= tile_.length; at += kSumsPerOutput * kWidth)
        across<kOutputsAtOnce, kSumsPerOutput>(top, end, 0, at, false);
      for (; at < tile_.length; at += kWidth)
        across<kSumsPerOutput, 1>(top, end, 0, std::min(at, tile_.length - kWidth), at + kWidth > tile_.length);
    }
  }

 private:
  using Tag = hn::CappedTag<T, 64 / sizeof(T)>;
  using Vec = hn::Vec<Tag>;
  static constexpr std::size_t kWidth = hn::MaxLanes(Tag());

  [[nodiscard]] HWY_INLINE const Cell* line(std::size_t index) const {
    return static_cast<const Cell*>(tile_.cells) + index * tile_.stride;
  }

  [[nodiscard]] HWY_INLINE Vec load(std::size_t index, std::size_t at) const {
    Vec values;
    if constexpr (std::is_same_v<T, Cell>) {
      values = hn::LoadU(Tag(), line(index) + at);
    } else {
      values = hn::PromoteTo(Tag(), hn::LoadU(hn::Rebind<Cell, Tag>(), line(index) + at));
    }
    if constexpr (!kIsPlain) {
      if (tile_.shifts != nullptr)
        values =
            values - (tile_.shifts_lines ? hn::Set(Tag(), tile_.shifts[index]) : hn::LoadU(Tag(), tile_.shifts + at));
      if (tile_.is_squared) values = values * values;
    }
    return values;
  }

  /// A line's last vector, without the cells that its whole vectors have covered.
  [[nodiscard]] HWY_INLINE Vec load_rest(std::size_t index) const {
    return hn::IfThenZeroElse(hn::FirstN(Tag(), kWidth - tile_.length % kWidth), load(index, tile_.length - kWidth));
  }

  /// For the outputs from `first` on, as many at a time as are left.
  template <std::size_t Outputs>
  void along(std::size_t first) const {
    for (; first + Outputs <= in_.count; first += Outputs) {
      for (std::size_t top = 0; top < tile_.lines; top += kSumsPerOutput) along_lines<Outputs>(top, first);
    }
    if constexpr (Outputs > 1) along<Outputs - 1>(first);
  }

  template <std::size_t Outputs>
  HWY_INLINE void along_lines(std::size_t top, std::size_t first) const {
    const std::size_t count = std::min(kSumsPerOutput, tile_.lines - top);
    std::array<Vec, kSumsPerOutput * Outputs> sums;
#pragma GCC unroll 20
    for (Vec& sum : sums) sum = hn::Zero(Tag());
    std::size_t at = 0;
    for (; at + kWidth <= tile_.length; at += kWidth) {
#pragma GCC unroll 4
      for (std::size_t i = 0; i < kSumsPerOutput; ++i) {
        if (first == 0) __builtin_prefetch(line(top + i + kSumsPerOutput) + at, 0, 2);
        add_dots<Outputs>(load(top + std::min(i, count - 1), at), first, at, &sums[i * Outputs]);
      }
    }
#pragma GCC unroll 4
    for (std::size_t i = 0; i < kSumsPerOutput; ++i) {
      if (i >= count) break;
      if (at < tile_.length) add_dots<Outputs>(load_rest(top + i), first, tile_.length - kWidth, &sums[i * Outputs]);
#pragma GCC unroll 5
      for (std::size_t k = 0; k < Outputs; ++k)
        out_[first + k][top + i] += hn::GetLane(hn::SumOfLanes(Tag(), sums[i * Outputs + k]));
    }
  }

  template <std::size_t Outputs>
  HWY_INLINE void add_dots(Vec values, std::size_t first, std::size_t at, Vec* sums) const {
#pragma GCC unroll 5
    for (std::size_t k = 0; k < Outputs; ++k)
      sums[k] = hn::MulAdd(values, hn::LoadU(Tag(), in_[first + k] + at), sums[k]);
  }

  /// A strip of so many vectors stays in the first cache while all outputs pass by.
  template <std::size_t Outputs, std::size_t Count>
  void across(std::size_t top, std::size_t end, std::size_t first, std::size_t at, bool is_rest) const {
    for (; first + Outputs <= in_.count; first += Outputs) across_strip<Outputs, Count>(top, end, first, at, is_rest);
    if constexpr (Outputs > 1) across<Outputs - 1, Count>(top, end, first, at, is_rest);
  }

  template <std::size_t Outputs, std::size_t Count>
  HWY_INLINE void across_strip(std::size_t top, std::size_t end, std::size_t first, std::size_t at,
                               bool is_rest) const {
    std::array<Vec, Count * Outputs> sums;
#pragma GCC unroll 20
    for (Vec& sum : sums) sum = hn::Zero(Tag());
    for (std::size_t index = top; first == 0 && index < end; ++index) {
      for (std::size_t v = 0; v < Count * kWidth; v += 64 / sizeof(Cell))
        __builtin_prefetch(line(index + end - top) + at + v, 0, 2);
    }
    for (std::size_t k = 0; k < Outputs; ++k) __builtin_prefetch(out_[first + k] + at + Count * kWidth - 1);
    for (std::size_t index = top; index < end; ++index) {
      std::array<Vec, Count> values;
#pragma GCC unroll 4
      for (std::size_t v = 0; v < Count; ++v)
        values[v] = Count == 1 && is_rest ? load_rest(index) : load(index, at + v * kWidth);
      if (Count == 3) __builtin_prefetch(in_[first] + index * in_.step + 16);
#pragma GCC unroll 5
      for (std::size_t k = 0; k < Outputs; ++k) {
        const Vec factor = hn::Set(Tag(), in_[first + k][index * in_.step]);
#pragma GCC unroll 4
        for (std::size_t v = 0; v < Count; ++v)
          sums[k * Count + v] = hn::MulAdd(factor, values[v], sums[k * Count + v]);
      }
    }
    std::array<T, Count * Outputs * kWidth> stored;
#pragma GCC unroll 20
    for (std::size_t v = 0; v < sums.size(); ++v) hn::StoreU(sums[v], Tag(), &stored[v * kWidth]);
    for (std::size_t k = 0; k < Outputs; ++k) {
      double* __restrict target = out_[first + k] + at;
      for (std::size_t j = 0; j < Count * kWidth; ++j) target[j] += stored[k * Count * kWidth + j];
    }
  }

  /// For lines that are shorter than a vector. The sum stays in a register, and runs over the other index.
  void run_short(Direction direction) const {
    const bool is_along = direction == Direction::along;
    for (std::size_t k = 0; k < in_.count; ++k) {
      for (std::size_t kept = 0; kept < (is_along ? tile_.lines : tile_.length); ++kept) {
        double sum = 0;
        for (std::size_t summed = 0; summed < (is_along ? tile_.length : tile_.lines); ++summed) {
          const std::size_t index = is_along ? kept : summed;
          const std::size_t at = is_along ? summed : kept;
          const double value =
              line(index)[at] - (tile_.shifts == nullptr ? 0 : tile_.shifts[tile_.shifts_lines ? index : at]);
          sum += in_[k][summed * in_.step] * (tile_.is_squared ? value * value : value);
        }
        out_[k][kept] += sum;
      }
    }
  }

  const Tile tile_;
  const Vectors<const T> in_;
  const Vectors<double> out_;
};

void add_in_doubles(const Tile& tile, Direction direction, Vectors<const double> in, Vectors<double> out) {
  if (tile.shifts != nullptr || tile.is_squared) {
    return tile.has_floats ? TileKernel<double, float, false>(tile, in, out).run(direction)
                           : TileKernel<double, double, false>(tile, in, out).run(direction);
  }
  tile.has_floats ? TileKernel<double, float>(tile, in, out).run(direction)
                  : TileKernel<double, double>(tile, in, out).run(direction);
}

void add_in_floats(const Tile& tile, Direction direction, Vectors<const float> in, Vectors<double> out) {
  TileKernel<float, float>(tile, in, out).run(direction);
}

}  // namespace sparsefit::HWY_NAMESPACE
HWY_AFTER_NAMESPACE();

#if HWY_ONCE
namespace sparsefit {

void add_product(const Tile& tile, Direction direction, Vectors<const double> in, Vectors<double> out) {
  SPARSEFIT_WIDEST(add_in_doubles)(tile, direction, in, out);
}

void add_product(const Tile& tile, Direction direction, Vectors<const float> in, Vectors<double> out) {
  SPARSEFIT_WIDEST(add_in_floats)(tile, direction, in, out);
}

}  // namespace sparsefit
#endif
