#include "linalg/panel_products.hpp"

#include <array>

#define SPARSEFIT_WIDE_KERNELS
#include "linalg/dispatch.hpp"

#undef HWY_TARGET_INCLUDE
#define HWY_TARGET_INCLUDE "linalg/panel_products.cpp"
#include <hwy/foreach_target.h>
#include <hwy/highway.h>

HWY_BEFORE_NAMESPACE();
namespace sparsefit::HWY_NAMESPACE {

namespace hn = hwy::HWY_NAMESPACE;

template <class T>
using Tag = hn::CappedTag<T, 64 / sizeof(T)>;
template <class T>
using Vec = hn::Vec<Tag<T>>;
template <class T>
constexpr std::size_t kWidth = hn::MaxLanes(Tag<T>());
/// A tile of four vectors for each of so many outputs lives in registers, of 32 with AVX-512 and of 16 otherwise.
constexpr std::size_t kTileOutputs = HWY_MAX_BYTES >= 64 ? 5 : 2;
constexpr std::size_t kTile = kDenseRowMultiple;

/// For outputs from `first` on, as many at a time as are left, up to Outputs.
template <class T, std::size_t Outputs>
void multiply_tiles(Panel<T> panel, const T* table, std::size_t width, std::size_t first, double* out) {
  for (; first + Outputs <= width; first += Outputs) {
    for (std::size_t top = 0; top < panel.rows; top += kTile) {
      const T* rows = panel.values + top * panel.stride;
      std::array<Vec<T>, kTile * Outputs> sums;
#pragma GCC unroll 20
      for (auto& sum : sums) sum = hn::Zero(Tag<T>());
      for (std::size_t j = 0; j < panel.stride; j += kWidth<T>) {
#pragma GCC unroll 4
        for (std::size_t i = 0; i < kTile; ++i) {
          if (first == 0) __builtin_prefetch(rows + (kTile + i) * panel.stride + j, 0, 2);
          const Vec<T> values = hn::LoadU(Tag<T>(), rows + i * panel.stride + j);
#pragma GCC unroll 5
          for (std::size_t k = 0; k < Outputs; ++k)
            sums[i * Outputs + k] =
                hn::MulAdd(values, hn::LoadU(Tag<T>(), table + (first + k) * panel.stride + j), sums[i * Outputs + k]);
        }
      }
#pragma GCC unroll 20
      for (std::size_t at = 0; at < sums.size(); ++at)
        out[(top + at / Outputs) * width + first + at % Outputs] += hn::GetLane(hn::SumOfLanes(Tag<T>(), sums[at]));
    }
  }
  if constexpr (Outputs > 1) multiply_tiles<T, Outputs - 1>(panel, table, width, first, out);
}

template <class T, std::size_t Outputs, std::size_t Vectors>
HWY_INLINE void add_tile(Panel<T> panel, const T* factors, std::size_t width, double* table) {
  std::array<Vec<T>, Vectors * Outputs> sums;
#pragma GCC unroll 20
  for (auto& sum : sums) sum = hn::Zero(Tag<T>());
  for (std::size_t row = 0; row < panel.rows; ++row) {
#pragma GCC unroll 5
    for (std::size_t k = 0; k < Outputs; ++k) {
      const Vec<T> factor = hn::Set(Tag<T>(), factors[row * width + k]);
#pragma GCC unroll 4
      for (std::size_t v = 0; v < Vectors; ++v)
        sums[k * Vectors + v] = hn::MulAdd(
            factor, hn::LoadU(Tag<T>(), panel.values + row * panel.stride + v * kWidth<T>), sums[k * Vectors + v]);
    }
  }
  std::array<T, Vectors * Outputs * kWidth<T>> tile;
#pragma GCC unroll 20
  for (std::size_t at = 0; at < sums.size(); ++at) hn::StoreU(sums[at], Tag<T>(), &tile[at * kWidth<T>]);
  for (std::size_t k = 0; k < Outputs; ++k) {
    for (std::size_t j = 0; j < Vectors * kWidth<T>; ++j)
      table[k * panel.stride + j] += tile[k * Vectors * kWidth<T> + j];
  }
}

template <class T, std::size_t Outputs>
void add_tiles(Panel<T> panel, std::size_t columns, const T* factors, std::size_t width, std::size_t first,
               double* table) {
  for (; first + Outputs <= width; first += Outputs) {
    const auto from = [&](std::size_t j) { return Panel<T>{panel.values + j, panel.rows, panel.stride}; };
    double* own = table + first * panel.stride;
    std::size_t j = 0;
    for (; j + kTile * kWidth<T> <= columns; j += kTile * kWidth<T>)
      add_tile<T, Outputs, kTile>(from(j), factors + first, width, own + j);
    for (; j < columns; j += kWidth<T>) add_tile<T, Outputs, 1>(from(j), factors + first, width, own + j);
  }
  if constexpr (Outputs > 1) add_tiles<T, Outputs - 1>(panel, columns, factors, width, first, table);
}

void forward_floats(Panel<float> panel, const float* table, std::size_t width, double* out) {
  multiply_tiles<float, kTileOutputs>(panel, table, width, 0, out);
}
void backward_floats(Panel<float> panel, std::size_t columns, const float* factors, std::size_t width, double* table) {
  add_tiles<float, kTileOutputs>(panel, columns, factors, width, 0, table);
}
void forward_doubles(Panel<double> panel, const double* table, std::size_t width, double* out) {
  multiply_tiles<double, kTileOutputs>(panel, table, width, 0, out);
}
void backward_doubles(Panel<double> panel, std::size_t columns, const double* factors, std::size_t width,
                      double* table) {
  add_tiles<double, kTileOutputs>(panel, columns, factors, width, 0, table);
}

}  // namespace sparsefit::HWY_NAMESPACE
HWY_AFTER_NAMESPACE();

#if HWY_ONCE
namespace sparsefit {

void add_panel_product(Panel<float> panel, const float* table, std::size_t width, double* out) {
  SPARSEFIT_WIDEST(forward_floats)(panel, table, width, out);
}
void add_transposed_panel_product(Panel<float> panel, std::size_t columns, const float* factors, std::size_t width,
                                  double* table) {
  SPARSEFIT_WIDEST(backward_floats)(panel, columns, factors, width, table);
}
void add_panel_product(Panel<double> panel, const double* table, std::size_t width, double* out) {
  SPARSEFIT_WIDEST(forward_doubles)(panel, table, width, out);
}
void add_transposed_panel_product(Panel<double> panel, std::size_t columns, const double* factors, std::size_t width,
                                  double* table) {
  SPARSEFIT_WIDEST(backward_doubles)(panel, columns, factors, width, table);
}

}  // namespace sparsefit
#endif
