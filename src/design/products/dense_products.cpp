#include "design/products/dense_products.hpp"

#include <cmath>
#include <type_traits>

#include "linalg/dense_kernels.hpp"

namespace sparsefit {
namespace {

constexpr std::size_t kTileBytes = std::size_t{1} << 17;
constexpr std::size_t kFewestTileRows = 32;
/// Cells that lie by column need this many, to be read in long runs.
constexpr std::size_t kMostTileRows = 256;
/// Times a cell of ordinary size, a smaller share of the largest could be subnormal, and a hundred times slower.
constexpr double kNegligibleFloat = 1e-18;

/// Writes the `width` numbers that `numbers_at` points to for each of `count` places, vector by vector, and returns
/// their unit.
template <class T, class Source>
double gather_vectors(std::size_t count, std::size_t width, const Source& numbers_at, std::vector<T>& vectors) {
  constexpr bool kIsRough = std::is_same_v<T, float>;
  double unit = kIsRough ? kTiniest : 1;
  for (std::size_t at = 0; kIsRough && at < count; ++at) {
    for (const double number : numbers_at(at)) unit = larger(unit, std::fabs(number));
  }
  vectors.assign(count * width, 0);
  const double factor = 1 / unit;
  for (std::size_t at = 0; at < count; ++at) {
    for (std::size_t i = at; const double number : numbers_at(at)) {
      vectors[i] = kIsRough && std::fabs(factor * number) < kNegligibleFloat ? 0 : static_cast<T>(factor * number);
      i += count;
    }
  }
  return unit;
}

}  // namespace

template <class T>
std::size_t DenseProduct<T>::height() const {
  if (block_.column_step != 1) return kMostTileRows;
  const std::size_t fitting = kTileBytes / (block_.width * bytes_per_value(block_.type) + 1);
  return std::clamp(fitting / kFewestTileRows * kFewestTileRows, kFewestTileRows, kMostTileRows);
}

template <class T>
void DenseProduct<T>::add_tile(std::size_t begin, std::size_t end, std::size_t first, std::size_t last,
                               bool is_backward, Vectors<const T> in, Vectors<double> out) const {
  const bool is_by_column = block_.column_step != 1;
  const Tile tile{.cells = block_.cell(begin, first),
                  .has_floats = block_.type == ValueType::floats,
                  .lines = is_by_column ? last - first : end - begin,
                  .length = is_by_column ? end - begin : last - first,
                  .stride = is_by_column ? block_.column_step : block_.row_step,
                  .shifts = block_.shifts == nullptr ? nullptr : block_.shifts + first,
                  .shifts_lines = is_by_column,
                  .is_squared = is_squared_};
  add_product(tile, is_by_column == is_backward ? Direction::along : Direction::across, in, out);
}

template <class T>
void DenseProduct<T>::set_table(const double* table) {
  const auto numbers_at = [&](std::size_t place) {
    const std::uint32_t column = block_.column_at(place);
    return column == kNoColumn ? std::span<const double>() : std::span(table + column * width_, width_);
  };
  table_unit_ = gather_vectors(block_.width, width_, numbers_at, table_);
}

template <class T>
void DenseProduct<T>::add_forward(std::size_t begin, std::size_t end, double* out) const {
  if (block_.width == 0) return;
  const std::size_t count = end - begin;
  std::vector<double> dots(width_ * count);
  add_tile(begin, end, 0, block_.width, false, {table_.data(), width_, block_.width}, {dots.data(), width_, count});
  for (std::size_t k = 0; k < width_; ++k) {
    for (std::size_t at = 0; at < count; ++at) out[(begin + at) * width_ + k] += table_unit_ * dots[k * count + at];
  }
}

template <class T>
void DenseProduct<T>::add_backward(std::size_t part, std::size_t begin, std::size_t end, const double* row_values,
                                   std::size_t first, std::size_t last) {
  const Vectors<double> sums{&sums_[part * width_ * block_.width + first], width_, block_.width};
  if constexpr (std::is_same_v<T, double>) {
    if (block_.column_step == 1)
      return add_tile(begin, end, first, last, true, {row_values + begin * width_, width_, 1, width_}, sums);
  }
  std::vector<T> factors;
  const double unit = gather_vectors(
      end - begin, width_, [&](std::size_t at) { return std::span(row_values + (begin + at) * width_, width_); },
      factors);
  const Vectors<const T> in{factors.data(), width_, end - begin};
  if (unit == 1) return add_tile(begin, end, first, last, true, in, sums);
  std::vector<double> scaled(width_ * (last - first));
  add_tile(begin, end, first, last, true, in, {scaled.data(), width_, last - first});
  for (std::size_t k = 0; k < width_; ++k) add_scaled(unit, &scaled[k * (last - first)], last - first, sums[k]);
}

template <class T>
void DenseProduct<T>::write_sums(double* table) {
  const std::size_t size = width_ * block_.width;
  for (std::size_t first = size; first < sums_.size(); first += size) add_scaled(1, &sums_[first], size, sums_.data());
  for (std::size_t place = 0; place < block_.width; ++place) {
    const std::uint32_t column = block_.column_at(place);
    for (std::size_t k = 0; k < width_ && column != kNoColumn; ++k)
      table[column * width_ + k] = sums_[k * block_.width + place];
  }
}

template class DenseProduct<float>;
template class DenseProduct<double>;

}  // namespace sparsefit
