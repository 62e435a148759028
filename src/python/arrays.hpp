#pragma once

#include <nanobind/nanobind.h>
#include <nanobind/ndarray.h>

#include "base/error.hpp"
#include "design/blocks.hpp"

namespace sparsefit::python {

namespace nb = nanobind;

template <class T>
using Vector = nb::ndarray<const T, nb::ndim<1>, nb::c_contig, nb::device::cpu>;

/// Empty for None.
template <class T>
std::span<const T> span_of(const Vector<T>& vector) {
  return {vector.data(), vector.size()};
}

/// A NumPy array that takes over the buffer.
template <class T>
nb::object to_numpy(Buffer<T> buffer) {
  buffer.reserve(1);  // NumPy takes a null pointer as a request to allocate
  auto* kept = new Buffer<T>(std::move(buffer));
  const nb::capsule owner(kept, [](void* own) noexcept { delete static_cast<Buffer<T>*>(own); });
  return nb::cast(nb::ndarray<nb::numpy, T, nb::ndim<1>>(kept->data(), {kept->size()}, owner));
}

/// From what _model.as_matrix gives. A sparse matrix's offsets and indices are still to be checked.
inline Blocks borrow_matrix(nb::handle matrix) {
  const bool is_csr = nb::isinstance<nb::tuple>(matrix);
  const auto values = nb::cast<nb::ndarray<nb::ro, nb::device::cpu>>(is_csr ? matrix[0] : matrix, false);
  const ValueType type = values.dtype() == nb::dtype<float>() ? ValueType::floats : ValueType::doubles;
  if (!is_csr) {
    const std::size_t rows = values.shape(0);
    const std::size_t width = values.shape(1);
    const bool is_by_column = rows > 1 && width > 1 && values.stride(0) == 1;
    return {rows, {values.data(), type, width, is_by_column ? 1 : width, is_by_column ? rows : 1}};
  }
  const auto starts = span_of(nb::cast<Vector<std::uint64_t>>(matrix[1], false));
  const auto indices = span_of(nb::cast<Vector<std::uint32_t>>(matrix[2], false));
  if (starts.empty() || starts.back() > std::min(values.size(), indices.size()))
    throw InputError("the indptr of X points beyond its entries. Build the matrix again.");
  return SparseView{
      starts.size() - 1, nb::cast<std::size_t>(matrix[3]), starts.data(), indices.data(), values.data(), type};
}

}  // namespace sparsefit::python
