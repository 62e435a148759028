#pragma once

#include <cstddef>
#include <cstdint>

#include "base/portable.hpp"
#include "runtime/buffer.hpp"

namespace sparsefit {

/// The narrowest type that holds every value exactly.
enum class ValueType : std::uint8_t { ones, floats, doubles };

constexpr std::size_t bytes_per_value(ValueType type) {
  if (type == ValueType::ones) return 0;
  return type == ValueType::floats ? sizeof(float) : sizeof(double);
}

/// Stands in for the value array of a matrix whose entries are all 1.
struct Ones {
  SPARSEFIT_FORMULA double operator[](std::uint64_t /*entry*/) const { return 1; }
};

/// Compressed sparse rows in memory owned by someone else. A row holds each column at most once.
struct SparseView {
  std::size_t rows = 0;
  std::size_t columns = 0;
  const std::uint64_t* offsets = nullptr;  ///< row i has the entries offsets[i] .. offsets[i + 1]
  const std::uint32_t* indices = nullptr;
  const void* values = nullptr;
  ValueType type = ValueType::ones;
  std::uint64_t paged = 0;  ///< for a mapped file larger than memory, the bytes of it to hold at once (see paging.hpp)
  const SpillSpace* spill = nullptr;  ///< where the large arrays of a fit on a paged matrix go

  [[nodiscard]] std::uint64_t nonzeros() const { return offsets[rows] - offsets[0]; }
  [[nodiscard]] std::uint64_t bytes() const { return 8 * (rows + 1) + nonzeros() * (4 + bytes_per_value(type)); }

  /// Calls `body` with something indexable by entry: Ones, const float* or const double*.
  template <class Body>
  decltype(auto) with_values(const Body& body) const {
    if (type == ValueType::ones) return body(Ones{});
    if (type == ValueType::floats) return body(static_cast<const float*>(values));
    return body(static_cast<const double*>(values));
  }

  /// Calls `visit(column, value)` along one row. Convenient outside the hot kernels.
  template <class Visit>
  void for_each_in_row(std::size_t row, const Visit& visit) const {
    with_values([&](auto typed) {
      for (auto entry = offsets[row]; entry < offsets[row + 1]; ++entry) visit(indices[entry], double{typed[entry]});
    });
  }
};

/// Owns the arrays behind a SparseView. At most one of the value arrays is in use.
struct SparseMatrix {
  std::size_t columns = 0;
  Buffer<std::uint64_t> offsets{1, 0};
  Buffer<std::uint32_t> indices;
  Buffer<float> floats;
  Buffer<double> doubles;
  ValueType type = ValueType::ones;

  [[nodiscard]] SparseView view() const {
    const void* values = type == ValueType::floats ? static_cast<const void*>(floats.data()) : doubles.data();
    return {offsets.size() - 1, columns, offsets.data(), indices.data(), values, type};
  }
};

}  // namespace sparsefit
