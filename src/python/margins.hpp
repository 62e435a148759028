#pragma once

#include "python/arrays.hpp"

namespace sparsefit::python {

/// The rows × outputs values of x · weights + intercept, from the caller's own memory. Each matrix is an array, or a
/// _model.Rows. Dense weights are doubles in C's order.
nb::object margins(nb::handle x, nb::handle weights, const Vector<double>& intercept);

}  // namespace sparsefit::python
