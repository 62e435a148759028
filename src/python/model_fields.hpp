#pragma once

#include "model/model.hpp"
#include "python/arrays.hpp"

// A model crosses into Python as the fields of sparsefit._model.Model. Its weights are CSR, with a row per output.
namespace sparsefit::python {

nb::dict fields_of(const Model& model);
Model model_from(const nb::dict& fields);

}  // namespace sparsefit::python
