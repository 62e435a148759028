#pragma once

#include "fit/fitter/trainer.hpp"

namespace sparsefit {

/// The trainer of a model with a fit of two classes per label. The fits run in parallel, and share the matrix.
std::unique_ptr<Trainer> make_label_trainer(const Context& context, const Dataset& data, const FitOptions& options,
                                            const HeldOut& held_out);

}  // namespace sparsefit
