#pragma once

#include <cstddef>

namespace sparsefit {

/// Part of a dense matrix, as it lies in memory: lines of neighbouring cells, which are its rows or its columns.
struct Tile {
  const void* cells;
  bool has_floats;  ///< or else doubles
  std::size_t lines;
  std::size_t length;
  std::size_t stride;
  const double* shifts = nullptr;  ///< subtracted from the cells: one per line, or else one per place in a line
  bool shifts_lines = false;
  bool is_squared = false;  ///< the cells count squared, after their shift
};

/// So many vectors, `stride` apart.
template <class T>
struct Vectors {
  T* values;
  std::size_t count;
  std::size_t stride;
  std::size_t step = 1;  ///< within a vector; only the input of a product across may have another

  [[nodiscard]] T* operator[](std::size_t k) const { return values + k * stride; }
};

/// A product runs along the lines, out[k][line] += line · in[k], or across them, out[k] += Σ in[k][line] · line.
enum class Direction : bool { along, across };

/// On the calling thread, at the processor's full vector width.
void add_product(const Tile& tile, Direction direction, Vectors<const double> in, Vectors<double> out);
/// In single precision, which is twice as fast. The tile must have plain floats.
void add_product(const Tile& tile, Direction direction, Vectors<const float> in, Vectors<double> out);

}  // namespace sparsefit
