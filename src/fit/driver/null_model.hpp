#pragma once

#include "fit/driver/fit.hpp"

namespace sparsefit {

/// Whether the best model with no penalised weights is more than the targets' null intercepts.
bool needs_null_fit(const Problem& problem);

/// Finds that model, silently and on the CPU. It does not depend on the penalty.
FitResult fit_null_model(const Problem& problem, FitOptions options, const Stopwatch& clock = {});

/// The least L1 factor at which the null model is optimal. At a kink, a somewhat smaller one may do too.
double emptying_l1(const Problem& problem, FitOptions options);

}  // namespace sparsefit
