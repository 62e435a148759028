#pragma once

#include <nanobind/nanobind.h>
#include <nanobind/ndarray.h>

#include "runtime/buffer.hpp"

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

}  // namespace sparsefit::python
