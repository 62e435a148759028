#include <array>
#include <cmath>

#include "spec/loss/loss.hpp"
#include "support/catch.hpp"
#include "support/fixtures.hpp"

namespace sparsefit::test {
namespace {

constexpr double kWeight = 0.3;
constexpr double kStep = 1e-5;

Numbers targets_for(const LossTraits& traits) {
  if (traits.gives_probabilities) return {-1, -0.4, 0, 0.9, 1};
  if (traits.is_classifier()) return {-1, 1};
  return traits.labels == Labels::counts ? Numbers{0, 0.5, 3} : Numbers{0.5, 3};
}

template <ScalarLoss L>
void check_formulas(const L& loss) {
  const LossTraits traits = loss.traits();
  for (const double y : targets_for(traits)) {
    const double origin = traits.is_quadratic ? y : 0;
    const auto at = [&](double z) { return loss.at(z - origin, y); };
    for (const double z : {-4.0, -0.3, 0.2, 2.5}) {
      CAPTURE(traits.name, y, z);
      const Taylor here = at(z);
      const RowPoint point{z - origin, y, kWeight, kWeight * here.slope};
      CHECK(here.value >= 0);
      CHECK(worst_error({here.slope}, {(at(z + kStep).value - at(z - kStep).value) / (2 * kStep)}) < 1e-8);
      CHECK(worst_error({here.curvature}, {(at(z + kStep).slope - at(z - kStep).slope) / (2 * kStep)}) < 1e-8);
      if (here.curvature > 0) CHECK(worst_error({loss.curvature(point)}, {kWeight * here.curvature}) < 1e-12);
      CHECK(worst_error({loss.feasible(point)}, {point.derivative}) < 1e-15);
      // The slope at t has the conjugate slope · t − loss(t).
      for (const double distance : {-3.0, -1e-3, 1e-3, 3.0}) {
        CAPTURE(distance);
        const Taylor there = at(z + distance);
        const double exact = kWeight * (here.value - there.value + there.slope * distance);
        const double found = loss.divergence(point, kWeight * there.slope);
        CHECK(found >= exact * (1 - 1e-6) - 1e-15);
        CHECK(found <= exact * (std::fabs(distance) < 1 ? 1.01 : (traits.has_log_link ? 4 : 1.5)) + 1e-15);
      }
      if constexpr (HasRowStep<L>) {
        constexpr double kReach = 0.7;
        const DualRow row = loss.visit({-origin, at(0).slope}, z, y, kReach, 0);
        const double moved = z - kReach * (row.slope - at(0).slope);
        // The new slope is a subgradient where it moves the margin to.
        const double slack = traits.is_piecewise ? 1e-9 : 0.01;
        CHECK(row.slope >= at(moved - slack).slope);
        CHECK(row.slope <= at(moved + slack).slope);
        if (!traits.is_piecewise) CHECK(std::fabs(row.slope - at(row.margin + origin).slope) < 1e-12);
      }
    }
    if (traits.is_classifier() || y == 0) continue;
    const double best = traits.has_log_link ? std::log(y) : y;
    CHECK(std::fabs(at(best).value) < 1e-15);
    CHECK(std::fabs(loss.predict(best) - y) < 1e-12);
  }
}

template <ClassLoss L>
void check_formulas(const L& loss) {
  constexpr std::size_t kClasses = 4;
  constexpr std::size_t kLabel = 2;
  const Numbers z = random_numbers(kClasses, 1);
  const Numbers change = random_numbers(kClasses, 2);
  struct Place {
    Numbers derivative = Numbers(kClasses);
    double value = 0, slope = 0;
  };
  const auto at = [&](double step) {
    Place place;
    for (std::size_t k = 0; k < kClasses; ++k) place.derivative[k] = z[k] + step * change[k];
    place.value =
        kWeight * loss.differentiate(place.derivative.data(), kClasses, kLabel, kWeight, place.derivative.data());
    for (std::size_t k = 0; k < kClasses; ++k) place.slope += place.derivative[k] * change[k];
    return place;
  };
  const Place here = at(0);
  CHECK(worst_error({here.slope}, {(at(kStep).value - at(-kStep).value) / (2 * kStep)}) < 1e-8);
  Numbers product(kClasses);
  loss.apply_curvature(here.derivative.data(), kClasses, kLabel, kWeight, change.data(), product.data());
  for (std::size_t k = 0; k < kClasses; ++k)
    CHECK(worst_error({product[k]}, {(at(kStep).derivative[k] - at(-kStep).derivative[k]) / (2 * kStep)}) < 1e-8);
  for (const double step : {1e-3, 5.0}) {
    const Place there = at(step);
    const double exact = here.value - there.value + step * there.slope;
    const double found =
        loss.divergence(z.data(), here.derivative.data(), kClasses, kLabel, kWeight, there.derivative.data(), 1);
    CHECK(found >= exact * (1 - 1e-6));
    CHECK(found <= exact * (step < 1 ? 1.01 : 1.5));
  }
}

}  // namespace

TEST_CASE("every registered loss has the derivatives and the conjugate of its value") {
  for (const Loss& loss : registered_losses()) std::visit([](const auto& typed) { check_formulas(typed); }, loss);
}

TEST_CASE("the log-link losses stay finite far from the label, and keep their digits beside it") {
  for (const double power : {1.0, 1.001, 1.5, 1.999, 2.0}) {
    CAPTURE(power);
    const LogLink loss{power};
    for (const double z : {-1e6, 1e6}) CHECK(std::isfinite(loss.at(z, 7).value + loss.at(z, 7).slope));
    CHECK(std::fabs(loss.at(1e-9, 1).value / 0.5e-18 - 1) < 1e-8);
  }
}

TEST_CASE("the negative binomial goes on as a line, and nears Poisson's loss as theta grows") {
  const NegativeBinomial loss{0.01};
  CHECK(std::fabs(loss.at(2000, 7).value - loss.at(1000, 7).value - 10) < 1e-9);
  CHECK(std::fabs(loss.at(-2000, 7).value - loss.at(-1000, 7).value - 7000) < 1e-9);
  for (const double y : {0.0, 3.0})
    CHECK(std::fabs(NegativeBinomial{1e12}.at(0.4, y).value / Poisson().at(0.4, y).value - 1) < 1e-10);
}

TEST_CASE("a loss is found by its name and its classes") {
  CHECK(std::holds_alternative<Logistic>(*loss_named("logistic", 2)));
  CHECK(std::holds_alternative<Softmax>(*loss_named("logistic", 3)));
  CHECK(std::holds_alternative<Squared>(*loss_named("squared", 0)));
  CHECK(!loss_named("other"));
}

}  // namespace sparsefit::test
