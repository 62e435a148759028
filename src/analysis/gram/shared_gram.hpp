#pragma once

#include "analysis/targets/target_fits.hpp"

namespace sparsefit {

/// Fits those least-squares targets that one shared Gram matrix can certify, if that is the cheaper way. It leaves the
/// others' fits as they are.
void fit_on_shared_gram(const Context& context, const Dataset& data, const FitOptions& options,
                        const TargetTable& targets, std::span<Fit> fits);

}  // namespace sparsefit
