#pragma once

namespace sparsefit {

/// P(|T| > |t|) for Student's distribution, which is the normal one if the degrees of freedom are infinite.
double two_sided_p(double t, double freedom);

/// The t for which P(|T| ≤ t) is the confidence.
double critical_value(double confidence, double freedom);

/// P(X > x) for χ².
double chi_square_p(double x, double freedom);

/// P(X > f) for F, which is χ² over its degrees of freedom if those of the denominator are infinite.
double f_p(double f, double numerator, double denominator);

/// log Γ(x) for x > 0, from any thread.
double log_gamma(double x);

}  // namespace sparsefit
