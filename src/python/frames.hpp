#pragma once

#include <nanobind/nanobind.h>

namespace sparsefit::python {

/// Adds what scores and fits data frames. _core.pyi describes it.
void bind_frames(nanobind::module_& module);

}  // namespace sparsefit::python
