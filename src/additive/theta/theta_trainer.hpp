#pragma once

#include "fit/fitter/trainer.hpp"

namespace sparsefit {

/// make_trainer, which also estimates θ if the options ask for that. Fits then take turns with the θ that is likeliest
/// at their means. The last fit is the result, so its gap holds at the θ of its model.
std::unique_ptr<Trainer> make_theta_trainer(const Context& context, const Dataset& data, const FitOptions& options,
                                            const HeldOut& held_out);

}  // namespace sparsefit
