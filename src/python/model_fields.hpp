#pragma once

#include "model/fit_summary.hpp"
#include "python/arrays.hpp"

// A model crosses into Python as the fields of sparsefit._model.Model. Its weights are CSR, with a row per output.
namespace sparsefit::python {

nb::dict fields_of(const Model& model);
/// The fields of sparsefit._engine.Outcome, and the fit's `advice`.
nb::dict outcome_of(const Fit& fit);
Model model_from(const nb::dict& fields);

}  // namespace sparsefit::python
