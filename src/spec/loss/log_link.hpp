#pragma once

#include "spec/loss/contract.hpp"
#include "spec/loss/probability.hpp"

namespace sparsefit {

/// Exponents are cut off here, so that a step which is far too long has a huge loss and not an infinite one.
constexpr double kLargestLogMean = 300;
/// Keeps every optimum well below that.
constexpr double kLargestLogLinkLabel = 1e100;
/// Below this size of x, eˣ − 1 − x comes from its series.
constexpr double kSeriesReach = 0.5;
/// The last factorial of that series. The next term is below the rounding of the first.
constexpr int kSeriesOrder = 15;

/// Half the Tweedie deviance of the mean e^z, for a power p from 1 (Poisson) to 2 (gamma). With a = 2 − p and
/// b = p − 1, its slope is rise − fall, where rise = e^(a z) and fall = y e^(−b z). Both are yᵃ at z = log y.
struct LogLink {
  double power = 1;

  [[nodiscard]] constexpr LossTraits traits() const {
    if (power == 1) return {.name = "poisson", .labels = Labels::counts, .has_log_link = true};
    if (power == 2) return {.name = "gamma", .labels = Labels::amounts, .has_log_link = true, .exposure_power = 1};
    return {.name = "tweedie",
            .labels = Labels::counts,
            .has_log_link = true,
            .exposure_power = power - 1,
            .parameter = "power",
            .parameter_value = power};
  }

  [[nodiscard]] SPARSEFIT_FORMULA double a() const { return 2 - power; }
  [[nodiscard]] SPARSEFIT_FORMULA double b() const { return power - 1; }
  [[nodiscard]] SPARSEFIT_FORMULA double rise(double z) const { return exp(smaller(a() * z, kLargestLogMean)); }
  [[nodiscard]] SPARSEFIT_FORMULA double fall(double z, double y) const {
    return y == 0 || b() == 0 ? y : exp(smaller(log(y) - b() * z, kLargestLogMean));
  }

  [[nodiscard]] SPARSEFIT_FORMULA Taylor at(double z, double y) const {
    const double up = rise(z);
    const double down = fall(z, y);
    if (y == 0) return {a() > 0 ? up / a() : 0, up, a() * up};
    const double level = b() == 0 ? y : exp(a() * log(y));
    const double t = z - log(y);
    return {excess(a(), t, up, level) + excess(b(), -t, down, level), up - down, a() * up + b() * down};
  }
  /// a · rise + b · fall, with fall taken from the derivative. The floor is the rounding of that.
  [[nodiscard]] SPARSEFIT_FORMULA double curvature(const RowPoint& row) const {
    const double up = row.weight * rise(row.margin);
    return larger(up - b() * row.derivative, larger(a(), 0x1p-53) * up);
  }
  [[nodiscard]] SPARSEFIT_FORMULA double mobility(const RowPoint& row) const { return curvature(row); }
  [[nodiscard]] SPARSEFIT_FORMULA double feasible(const RowPoint& row) const {
    if (b() == 0 || row.target == 0) return larger(row.derivative, -row.weight * row.target);
    return a() == 0 ? smaller(row.derivative, row.weight) : row.derivative;
  }

  /// Any split of θ into a rise and a fall bounds the conjugate by two Kullback–Leibler terms. Splitting its change in
  /// proportion to their curvatures is best to second order.
  [[nodiscard]] SPARSEFIT_FORMULA double divergence(const RowPoint& row, double theta) const {
    const double up = rise(row.margin);
    const double down = fall(row.margin, row.target);
    const double change = (theta - row.derivative) / row.weight;
    const bool has_fall = b() > 0 && row.target > 0;
    const double share = has_fall ? a() * up / larger(a() * up + b() * down, kTiniest) : 1;
    double rising = larger(share * change, -up);
    if (has_fall && a() > 0) rising = larger(rising, change - down);
    const double of_rise = a() > 0 ? entropy(up, rising, a() * row.margin) / a() : 0;
    const double of_fall = has_fall ? entropy(down, rising - change, log(row.target) - b() * row.margin) / b() : 0;
    return row.weight * (of_rise + of_fall);
  }
  [[nodiscard]] double predict(double z) const { return exp(z); }

 private:
  /// level · (eˣ − 1 − x) / rate at x = rate · t, where grown = level · eˣ.
  SPARSEFIT_FORMULA static double excess(double rate, double t, double grown, double level) {
    const double x = rate * t;
    if (fabs(x) >= kSeriesReach) return (grown - level - level * x) / rate;
    double series = 1;
    for (int k = kSeriesOrder; k > 2; --k) series = 1 + x * (1.0 / k) * series;
    return 0.5 * level * t * x * series;
  }
  SPARSEFIT_FORMULA static double entropy(double mass, double change, double log_mass) {
    const ClassDivergence term{mass, larger(mass + change, 0)};
    return term.is_near() ? term.near() : term.far(1, log_mass);
  }
};

struct Poisson : LogLink {
  constexpr Poisson() : LogLink{1} {}
};
struct Gamma : LogLink {
  constexpr Gamma() : LogLink{2} {}
};
struct Tweedie : LogLink {
  explicit constexpr Tweedie(double between_one_and_two = 1.5) : LogLink{between_one_and_two} {}
};

}  // namespace sparsefit
