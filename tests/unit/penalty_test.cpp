#include <cmath>

#include "spec/elastic_net.hpp"
#include "support/catch.hpp"

namespace sparsefit::test {
namespace {

constexpr double kStrength = 0.4;

/// The least value on a fine grid that holds 0.
template <class Function>
double least(const Function& function) {
  double best = INFINITY;
  for (int at = -8000; at <= 8000; ++at) best = std::min(best, function(at / 1000.0));
  return best;
}

}  // namespace

TEST_CASE("the elastic net's formulas are the proximal map and the conjugate of its value") {
  for (const double v : {-2.0, -0.3, 0.0, 0.1, 1.5}) {
    CAPTURE(v);
    const auto proximal = [&](double u) { return 0.5 * (u - v) * (u - v) + kStrength * std::fabs(u); };
    const double best = soft_threshold(v, kStrength);
    CHECK(proximal(best) <= least(proximal) + 1e-15);
    CHECK(std::fabs(least_slope(best, best - v, kStrength)) < 1e-15);
    for (const double start : {-1.0, 0.2, 3.0}) {
      constexpr double kL2 = 0.5;
      const double u = soft_threshold(start, kStrength);
      const auto tilted = [&](double w) { return kStrength * std::fabs(w) + 0.5 * kL2 * w * w + v * w; };
      const GapTerms terms = gap_terms(u, v, kStrength, kL2, 0);
      CHECK(std::fabs(terms.share - (tilted(u) - least(tilted))) < 1e-6);
      CHECK(std::fabs(terms.slack - tilted(u)) < 1e-15);
      const double feasible = v / std::max(terms.excess, 1.0);
      CHECK(least([&](double w) { return kStrength * std::fabs(w) + feasible * w; }) > -1e-14);
    }
  }
}

}  // namespace sparsefit::test
