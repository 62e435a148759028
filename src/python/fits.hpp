#pragma once

#include "python/arrays.hpp"

namespace sparsefit::python {

/// Adds `fit` and `search`, which take arrays.
void bind_fits(nb::module_& module);

}  // namespace sparsefit::python
