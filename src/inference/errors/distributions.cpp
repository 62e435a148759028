#include "inference/errors/distributions.hpp"

#include <cmath>
#include <numbers>
#include <utility>

namespace sparsefit {
namespace {

constexpr int kMostFractionTerms = 100'000;
constexpr double kFractionTolerance = 1e-15;
/// From here on, a shift of the normal distribution gives Student's to seven digits.
constexpr double kManyDegrees = 2e4;

/// first + a₁ / (b₁ + a₂ / (b₂ + …)) by Lentz's method, where term(n) gives aₙ and bₙ.
template <class Term>
double continued_fraction(double first, const Term& term) {
  const auto off_zero = [](double value) { return std::fabs(value) < 1e-300 ? 1e-300 : value; };
  double value = off_zero(first);
  double upper = value;
  double lower = 0;
  for (int n = 1; n < kMostFractionTerms; ++n) {
    const auto [a, b] = term(n);
    lower = 1 / off_zero(b + a * lower);
    upper = off_zero(b + a / upper);
    value *= upper * lower;
    if (!(std::fabs(upper * lower - 1) > kFractionTolerance)) break;
  }
  return value;
}

/// The regularised incomplete beta function at x, where y = 1 − x.
double beta_share(double a, double b, double x, double y) {
  if (x <= 0 || y <= 0) return x <= 0 ? 0 : 1;
  const bool is_mirrored = x > (a + 1) / (a + b + 2);
  if (is_mirrored) {
    std::swap(a, b);
    std::swap(x, y);
  }
  const double front = std::exp(log_gamma(a + b) - log_gamma(a) - log_gamma(b) + a * std::log(x) + b * std::log(y)) / a;
  const double share = front / continued_fraction(1, [&](int n) {
                         const double m = std::floor(n / 2.0);
                         const double top = n % 2 == 0 ? m * (b - m) : -(a + m) * (a + b + m);
                         return std::pair(top * x / ((a + n - 1) * (a + n)), 1.0);
                       });
  return is_mirrored ? 1 - share : share;
}

}  // namespace

double log_gamma(double x) {
  int sign = 0;
  return lgamma_r(x, &sign);
}

double f_p(double f, double numerator, double denominator) {
  if (std::isinf(denominator)) return chi_square_p(f * numerator, numerator);
  if (std::isinf(f)) return 0;
  const double whole = denominator + numerator * f;
  return beta_share(denominator / 2, numerator / 2, denominator / whole, numerator * f / whole);
}

double two_sided_p(double t, double freedom) {
  if (freedom < kManyDegrees || std::isinf(t)) return f_p(t * t, 1, freedom);
  const double shifted = std::fabs(t) * (1 - 1 / (4 * freedom)) / std::sqrt(1 + t * t / (2 * freedom));
  return std::erfc(shifted / std::numbers::sqrt2);
}

double critical_value(double confidence, double freedom) {
  constexpr int kHalvings = 60;
  constexpr double kWidestLog = 200;
  double low = -kWidestLog;
  double high = kWidestLog;
  for (int count = 0; count < kHalvings; ++count) {
    const double middle = (low + high) / 2;
    (two_sided_p(std::exp(middle), freedom) > 1 - confidence ? low : high) = middle;
  }
  return std::exp(low);
}

double chi_square_p(double x, double freedom) {
  if (x <= 0 || std::isinf(x)) return x <= 0 ? 1 : 0;
  const double a = freedom / 2;
  const double half = x / 2;
  const double front = std::exp(a * std::log(half) - half - log_gamma(a));
  if (half > a + 1)
    return front /
           continued_fraction(half + 1 - a, [&](int n) { return std::pair(n * (a - n), half + 1 - a + 2 * n); });
  double sum = 0;
  double term = 1 / a;
  for (int n = 1; n < kMostFractionTerms && term > kFractionTolerance * sum; ++n) {
    sum += term;
    term *= half / (a + n);
  }
  return 1 - front * sum;
}

}  // namespace sparsefit
