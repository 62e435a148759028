#pragma once

#include <nanobind/nanobind.h>

// Each adds its part of the module, which _core.pyi describes.
namespace sparsefit::python {

void bind_exports(nanobind::module_& module);
void bind_fits(nanobind::module_& module);
void bind_frames(nanobind::module_& module);
void bind_readings(nanobind::module_& module);

}  // namespace sparsefit::python
