#pragma once

#include "fit/fitter/fitter.hpp"

namespace sparsefit {

/// A class without any weight has its optimum at an intercept of minus infinity, where the others do not feel it. This
/// fits those alone. The model keeps every class of `whole`, and gives an absent one no probability to speak of.
std::unique_ptr<Trainer> leave_out_absent_classes(std::unique_ptr<Fitter> whole, const FitOptions& options,
                                                  const HeldOut& held_out);

}  // namespace sparsefit
