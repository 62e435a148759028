#include "linalg/dense_kernels.hpp"

#include <array>
#include <cmath>
#include <memory>

#define SPARSEFIT_WIDE_KERNELS
#include "linalg/dispatch.hpp"
#include "runtime/parallel.hpp"

#undef HWY_TARGET_INCLUDE
#define HWY_TARGET_INCLUDE "linalg/dense_kernels.cpp"
#include <hwy/foreach_target.h>
#include <hwy/highway.h>

HWY_BEFORE_NAMESPACE();
namespace sparsefit::HWY_NAMESPACE {

namespace hn = hwy::HWY_NAMESPACE;

/// A tile of the product lives in registers: its rows times three vectors, of 32 with AVX-512 and of 16 otherwise.
constexpr std::size_t kTileVectors = 3;
constexpr std::size_t kTileRows = HWY_MAX_BYTES >= 64 ? 8 : 4;
/// The rows of a strip that stay in the first cache while the other strips pass by.
constexpr std::size_t kDepth = 128;

template <class T>
using Tag = hn::CappedTag<T, 64 / sizeof(T)>;
template <class T>
constexpr std::size_t kWidth = hn::MaxLanes(Tag<T>());
/// A strip is a few columns of the panel, copied together. It holds whole tiles in both directions.
template <class T>
constexpr std::size_t kStrip = kTileVectors * (kWidth<T> < kTileRows ? kTileRows : kWidth<T>);

/// Adds the product of a tile's rows in one strip with its columns in another.
template <class T>
HWY_INLINE void add_tile(const T* left, const T* right, std::size_t depth, double factor, Triangle sum, std::size_t top,
                         std::size_t first) {
  constexpr Tag<T> tag;
  constexpr std::size_t kColumns = kTileVectors * kWidth<T>;
  std::array<hn::Vec<Tag<T>>, kTileRows * kTileVectors> sums;
#pragma GCC unroll 24
  for (auto& own : sums) own = hn::Zero(tag);
  for (std::size_t k = 0; k < depth; ++k, left += kStrip<T>, right += kStrip<T>) {
#pragma GCC unroll 8
    for (std::size_t i = 0; i < kTileRows; ++i) {
      const auto value = hn::Set(tag, left[i]);
#pragma GCC unroll 3
      for (std::size_t v = 0; v < kTileVectors; ++v)
        sums[i * kTileVectors + v] =
            hn::MulAdd(value, hn::LoadU(tag, right + v * kWidth<T>), sums[i * kTileVectors + v]);
    }
  }
  std::array<T, kTileRows * kColumns> tile;
#pragma GCC unroll 24
  for (std::size_t at = 0; at < sums.size(); ++at) hn::StoreU(sums[at], tag, &tile[at * kWidth<T>]);
  const std::size_t columns = std::min(kColumns, sum.size - first);
  for (std::size_t i = 0; i < std::min(kTileRows, sum.size - top); ++i) {
    double* __restrict out = sum[top + i] + first;
    if (columns == kColumns) {
      for (std::size_t j = 0; j < kColumns; ++j) out[j] += factor * tile[i * kColumns + j];
    } else {
      for (std::size_t j = 0; j < columns; ++j) out[j] += factor * tile[i * kColumns + j];
    }
  }
}

template <class T>
void add_strip(const T* packed, std::size_t rows, std::size_t strip, double factor, Triangle sum) {
  const std::size_t end = std::min((strip + 1) * kStrip<T>, sum.size);
  for (std::size_t k = 0; k < rows; k += kDepth) {
    const auto place = [&](std::size_t column) {
      return packed + (column / kStrip<T> * rows + k) * kStrip<T> + column % kStrip<T>;
    };
    for (std::size_t first = strip * kStrip<T>; first < end; first += kTileVectors * kWidth<T>) {
      for (std::size_t top = 0; top < end; top += kTileRows)
        add_tile(place(top), place(first), std::min(kDepth, rows - k), factor, sum, top, first);
    }
  }
}

template <class T>
void add_panel(Panel<T> panel, double factor, Triangle sum) {
  constexpr std::size_t kCacheLine = 64;
  const std::size_t strips = divide_up(sum.size, kStrip<T>);
  Buffer<T> memory(strips * panel.rows * kStrip<T> + kCacheLine);
  void* start = memory.data();
  std::size_t space = memory.size() * sizeof(T);
  T* packed = static_cast<T*>(std::align(kCacheLine, space - kCacheLine, start, space));
  parallel_tasks(strips, panel.rows * sum.size / 2, [&](std::size_t strip) {
    const std::size_t width = std::min(kStrip<T>, sum.size - strip * kStrip<T>);
    for (std::size_t k = 0; k < panel.rows; ++k) {
      T* out = packed + (strip * panel.rows + k) * kStrip<T>;
      const T* in = panel.values + k * panel.stride + strip * kStrip<T>;
      for (std::size_t j = 0; j < kStrip<T>; ++j) out[j] = j < width ? in[j] : 0;
    }
  });
  // The last strips have the most tiles, so they start first.
  parallel_tasks(strips, panel.rows * sum.size * sum.size / 32,
                 [&](std::size_t task) { add_strip(packed, panel.rows, strips - 1 - task, factor, sum); });
}

void add_doubles(Panel<double> panel, double factor, Triangle sum) { add_panel(panel, factor, sum); }
void add_floats(Panel<float> panel, double factor, Triangle sum) { add_panel(panel, factor, sum); }

void axpy(double factor, const double* x, std::size_t size, double* y) {
  constexpr Tag<double> tag;
  std::size_t at = 0;
  for (; at + kWidth<double> <= size; at += kWidth<double>)
    hn::StoreU(hn::MulAdd(hn::Set(tag, factor), hn::LoadU(tag, x + at), hn::LoadU(tag, y + at)), tag, y + at);
  for (; at < size; ++at) y[at] += factor * x[at];
}

double inner(const double* x, const double* y, std::size_t size) {
  constexpr Tag<double> tag;
  auto even = hn::Zero(tag);
  auto odd = even;
  std::size_t at = 0;
  for (; at + 2 * kWidth<double> <= size; at += 2 * kWidth<double>) {
    even = hn::MulAdd(hn::LoadU(tag, x + at), hn::LoadU(tag, y + at), even);
    odd = hn::MulAdd(hn::LoadU(tag, x + at + kWidth<double>), hn::LoadU(tag, y + at + kWidth<double>), odd);
  }
  double sum = hn::GetLane(hn::SumOfLanes(tag, even + odd));
  for (; at < size; ++at) sum += x[at] * y[at];
  return sum;
}

/// The rows of U⁻¹ that are found together.
constexpr std::size_t kInvertedRows = 16;

void invert_rows(Triangle factor, Triangle root, std::size_t first) {
  constexpr Tag<double> tag;
  constexpr std::size_t kVectors = kInvertedRows / kWidth<double>;
  constexpr std::size_t kPlaces = 2;  // solved side by side, so that no addition waits for the one before
  const std::size_t size = factor.size - first;
  auto found = Buffer<double>::zeros((size + kPlaces) * kInvertedRows);
  for (std::size_t i = 0; i < size; i += kPlaces) {
    std::array<hn::Vec<Tag<double>>, kPlaces * kVectors> sums;
    for (auto& own : sums) own = hn::Zero(tag);
    const std::size_t places = std::min(kPlaces, size - i);
    for (std::size_t k = 0; k < i; ++k) {
      const double* above = factor[first + k] + first + i;
      for (std::size_t at = 0; at < sums.size(); ++at) {
        sums[at] = hn::MulAdd(hn::Set(tag, above[std::min(at / kVectors, places - 1)]),
                              hn::LoadU(tag, &found[k * kInvertedRows + at % kVectors * kWidth<double>]), sums[at]);
      }
    }
    for (std::size_t at = 0; at < sums.size(); ++at)
      hn::StoreU(sums[at], tag, &found[i * kInvertedRows + at * kWidth<double>]);
    for (std::size_t place = i; place < i + places; ++place) {
      double* own = &found[place * kInvertedRows];
      const double beside = place > i ? factor[first + i][first + place] : 0;
      const double scale = 1 / factor[first + place][first + place];
      for (std::size_t j = 0; j < kInvertedRows; ++j)
        own[j] = ((j == place ? 1 : 0) - own[j] - beside * found[i * kInvertedRows + j]) * scale;
    }
  }
  for (std::size_t j = 0; j < std::min(kInvertedRows, size); ++j) {
    for (std::size_t i = j; i < size; ++i) root[first + j][first + i] = found[i * kInvertedRows + j];
  }
}

/// Factors the first few rows, and leaves the rest to add_gram.
bool factor_rows(Triangle matrix, std::size_t rows) {
  for (std::size_t i = 0; i < rows; ++i) {
    double* row = matrix[i];
    for (std::size_t k = 0; k < i; ++k) axpy(-matrix[k][i], matrix[k] + i, matrix.size - i, row + i);
    if (!(row[i] > 0)) return false;
    const double scale = 1 / std::sqrt(row[i]);
    for (std::size_t j = i; j < matrix.size; ++j) row[j] *= scale;
  }
  return true;
}

}  // namespace sparsefit::HWY_NAMESPACE
HWY_AFTER_NAMESPACE();

#if HWY_ONCE
namespace sparsefit {

void add_gram(Panel<double> panel, double factor, Triangle sum) { SPARSEFIT_WIDEST(add_doubles)(panel, factor, sum); }
void add_gram(Panel<float> panel, double factor, Triangle sum) { SPARSEFIT_WIDEST(add_floats)(panel, factor, sum); }
void add_scaled(double factor, const double* x, std::size_t size, double* y) {
  SPARSEFIT_WIDEST(axpy)(factor, x, size, y);
}
double dot(const double* x, const double* y, std::size_t size) { return SPARSEFIT_WIDEST(inner)(x, y, size); }

bool factor_cholesky(Triangle matrix) {
  // A taller block would make the product faster, and the serial part slower.
  constexpr std::size_t kBlock = 48;
  while (matrix.size > kBlock) {
    if (!SPARSEFIT_WIDEST(factor_rows)(matrix, kBlock)) return false;
    const Triangle rest{matrix[kBlock] + kBlock, matrix.size - kBlock, matrix.stride};
    add_gram(Panel<double>{matrix.values + kBlock, kBlock, matrix.stride}, -1, rest);
    matrix = rest;
  }
  return SPARSEFIT_WIDEST(factor_rows)(matrix, matrix.size);
}

void invert_factor(Triangle factor, Triangle root) {
  constexpr std::size_t kRows = HWY_STATIC_DISPATCH(kInvertedRows);
  parallel_tasks(divide_up(factor.size, kRows), factor.size * factor.size * factor.size / 32,
                 [&](std::size_t task) { SPARSEFIT_WIDEST(invert_rows)(factor, root, task * kRows); });
}

void solve_transposed(Triangle factor, double* x, std::size_t first) {
  for (std::size_t i = first; i < factor.size; ++i) {
    x[i] /= factor[i][i];
    add_scaled(-x[i], factor[i] + i + 1, factor.size - i - 1, x + i + 1);
  }
}

void solve_upper(Triangle factor, double* x) {
  for (std::size_t i = factor.size; i-- > 0;)
    x[i] = (x[i] - dot(factor[i] + i + 1, x + i + 1, factor.size - i - 1)) / factor[i][i];
}

}  // namespace sparsefit
#endif
