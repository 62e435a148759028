// One sparse row against a dense table; included once per instruction set.
#if defined(SPARSEFIT_ROW_INL) == defined(HWY_TARGET_TOGGLE)
#ifdef SPARSEFIT_ROW_INL
#undef SPARSEFIT_ROW_INL
#else
#define SPARSEFIT_ROW_INL
#endif

#include <algorithm>
#include <type_traits>

#include "design/sparse_matrix.hpp"
#include "linalg/dispatch.hpp"
#include "linalg/lanes-inl.hpp"

HWY_BEFORE_NAMESPACE();
namespace sparsefit::HWY_NAMESPACE {

/// A streaming call prefetches for the entries this far on, modulo 2⁶⁴. Those at `near` must exist.
struct LookAhead {
  std::uint64_t near = 64;  ///< their places in the dense vector
  std::uint64_t far = 512;  ///< the entries themselves
  bool is_serial = false;   ///< each row waits for the last, so the processor cannot look ahead by itself
  bool bypasses_cache = gains_by_bypassing_cache();
};

template <class Values>
struct Row {
  const std::uint32_t* indices;
  Values values;
  std::uint64_t begin;
  std::uint64_t end;

  HWY_INLINE Row(const SparseView& matrix, Values typed, std::size_t row)
      : indices(matrix.indices), values(typed), begin(matrix.offsets[row]), end(matrix.offsets[row + 1]) {}

  /// Asks for the rows of a dense table that this row will meet.
  HWY_INLINE void prefetch_from(const double* table, std::size_t width) const {
    for (auto entry = begin; entry < end; ++entry) {
      const double* first = table + indices[entry] * width;
      for (std::size_t k = 0; k < width; k += 8) __builtin_prefetch(first + k);
    }
  }

  [[nodiscard]] HWY_INLINE double squared_norm() const {
    if constexpr (!std::is_pointer_v<Values>) return static_cast<double>(end - begin);
    std::array<double, 4> sums{};
    auto entry = begin;
    for (; entry + 4 <= end; entry += 4) {
      for (std::size_t lane = 0; lane < 4; ++lane) sums[lane] += double{values[entry + lane]} * values[entry + lane];
    }
    for (; entry < end; ++entry) sums[0] += double{values[entry]} * values[entry];
    return (sums[0] + sums[1]) + (sums[2] + sums[3]);
  }

  /// Σ value · x[index], with scalar loads and four accumulators.
  template <bool Streaming = false>
  [[nodiscard]] HWY_INLINE double dot(const double* x, LookAhead ahead = {}) const {
    if (end - begin == 1) return values[begin] * x[indices[begin]];
    std::array<double, 4> sums{};
    auto entry = begin;
    for (; entry + 4 <= end; entry += 4) {
      if constexpr (Streaming) look_ahead(x, entry, ahead);
      for (std::size_t lane = 0; lane < 4; ++lane) sums[lane] += values[entry + lane] * x[indices[entry + lane]];
    }
    for (; entry < end; ++entry) sums[0] += values[entry] * x[indices[entry]];
    return (sums[0] + sums[1]) + (sums[2] + sums[3]);
  }

  /// x[index] += factor · value.
  template <bool Streaming = false>
  HWY_INLINE void add_to(double* x, double factor) const {
    const LookAhead ahead;
    auto entry = begin;
    for (; entry + 4 <= end; entry += 4) {
      if constexpr (Streaming) look_ahead(x, entry, ahead);
      // A row's columns differ, so all four loads may come before the stores, which they would otherwise wait for.
      std::array<double*, 4> places;
      std::array<double, 4> sums;
      for (std::size_t lane = 0; lane < 4; ++lane) places[lane] = x + indices[entry + lane];
      for (std::size_t lane = 0; lane < 4; ++lane) sums[lane] = *places[lane] + factor * values[entry + lane];
      for (std::size_t lane = 0; lane < 4; ++lane) *places[lane] = sums[lane];
    }
    for (; entry < end; ++entry) x[indices[entry]] += factor * values[entry];
  }

  /// out[k] = Σ value · table[index][k].
  HWY_INLINE void dot(const double* table, std::size_t width, double* out) const {
    if (begin == end) return void(std::fill_n(out, width, 0));  // the table itself may be empty
    std::size_t k = 0;
    for (; k + 4 * kLanes <= width; k += 4 * kLanes) dot_block<4>(table + k, width, out + k);
    for (; k + 2 * kLanes <= width; k += 2 * kLanes) dot_block<2>(table + k, width, out + k);
    for (; k + kLanes <= width; k += kLanes) dot_block<1>(table + k, width, out + k);
    if (k == width) return;
    if (width > kLanes) return dot_block<1>(table + width - kLanes, width, out + width - kLanes);
    for (; k < width; ++k) {
      double sum = 0;
      for (auto entry = begin; entry < end; ++entry) sum += values[entry] * table[indices[entry] * width + k];
      out[k] = sum;
    }
  }

  /// table[index][k] += factors[k] · value.
  HWY_INLINE void add_to(double* table, std::size_t width, const double* factors) const {
    for (auto entry = begin; entry < end; ++entry) {
      double* target = table + indices[entry] * width;
      const double value = values[entry];
      std::size_t k = 0;
      for (; k + kLanes <= width; k += kLanes) {
        store(hn::MulAdd(all(value), load(factors + k), load(target + k)), target + k);
      }
      for (; k < width; ++k) target[k] += value * factors[k];
    }
  }

 private:
  template <int Locality>
  HWY_INLINE void prefetch_entry(std::uint64_t entry) const {
    __builtin_prefetch(indices + entry, 0, Locality);
    if constexpr (std::is_pointer_v<Values>) __builtin_prefetch(values + entry, 0, Locality);
  }

  HWY_INLINE void look_ahead(const double* x, std::uint64_t entry, LookAhead ahead) const {
    ahead.bypasses_cache ? prefetch_entry<0>(entry + ahead.far) : prefetch_entry<3>(entry + ahead.far);
    if (!std::is_pointer_v<Values> && !ahead.is_serial) return;  // bound by its loads: more would only slow it
    for (std::size_t lane = 0; lane < 4; ++lane) __builtin_prefetch(x + indices[entry + ahead.near + lane]);
  }

  template <std::size_t Vectors>
  HWY_INLINE void dot_block(const double* table, std::size_t width, double* out) const {
    std::array<Lanes, Vectors> sums;
    for (Lanes& sum : sums) sum = all(0);
    for (auto entry = begin; entry < end; ++entry) {
      const double* source = table + indices[entry] * width;
      const Lanes value = all(values[entry]);
      for (std::size_t v = 0; v < Vectors; ++v) sums[v] = hn::MulAdd(value, load(source + v * kLanes), sums[v]);
    }
    for (std::size_t v = 0; v < Vectors; ++v) store(sums[v], out + v * kLanes);
  }
};

}  // namespace sparsefit::HWY_NAMESPACE
HWY_AFTER_NAMESPACE();

#endif
