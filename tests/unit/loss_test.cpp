#include <array>
#include <cmath>

#include "spec/loss/loss.hpp"
#include "support/catch.hpp"
#include "support/fixtures.hpp"

namespace sparsefit::test {
namespace {

constexpr double kWeight = 0.3;
constexpr double kStep = 1e-5;

template <ScalarLoss L>
void check_formulas(const L& loss) {
  const Numbers targets = L::kTraits.is_classifier() ? Numbers{-1, 1} : Numbers{0.5, 3};
  for (const double y : targets) {
    const auto at = [&](double z) { return loss.at(L::kTraits.is_quadratic ? z - y : z, y); };
    for (const double z : {-4.0, -0.3, 0.2, 2.5}) {
      CAPTURE(L::kTraits.name, y, z);
      const Taylor here = at(z);
      CHECK(here.value >= 0);
      CHECK(worst_error({here.slope}, {(at(z + kStep).value - at(z - kStep).value) / (2 * kStep)}) < 1e-8);
      CHECK(worst_error({here.curvature}, {(at(z + kStep).slope - at(z - kStep).slope) / (2 * kStep)}) < 1e-8);
      CHECK(worst_error({loss.curvature(kWeight * here.slope, y, kWeight)}, {kWeight * here.curvature}) < 1e-12);
      // The slope at t has the conjugate slope · t − loss(t).
      for (const double distance : {-3.0, -1e-3, 1e-3, 3.0}) {
        const Taylor there = at(z + distance);
        const double exact = kWeight * (here.value - there.value + there.slope * distance);
        const double found = loss.divergence({L::kTraits.is_quadratic ? z - y : z, y, kWeight, kWeight * here.slope},
                                             kWeight * there.slope);
        CHECK(found >= exact * (1 - 1e-6));
        CHECK(found <= exact * (std::fabs(distance) < 1 ? 1.01 : 1.5));
      }
      if constexpr (L::kTraits.has_row_step) {
        constexpr double kReach = 0.7;
        const double margin = L::kTraits.is_quadratic ? -y : 0;
        const DualRow row = loss.visit({margin, at(0).slope}, z, y, kReach, 0);
        const double t = row.margin - margin;
        CHECK(std::fabs(row.slope - at(t).slope) < 1e-12);
        CHECK(std::fabs(t - z + kReach * (row.slope - at(0).slope)) < 0.01);
      }
    }
    if constexpr (!L::kTraits.is_classifier()) {
      CHECK(loss.accepts(y));
      CHECK(std::fabs(at(loss.margin_for(y)).slope) < 1e-12);
      CHECK(std::fabs(loss.predict(loss.margin_for(y)) - y) < 1e-12);
    }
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

TEST_CASE("a loss is found by its name and its classes") {
  CHECK(std::holds_alternative<Logistic>(*loss_named("logistic", 2)));
  CHECK(std::holds_alternative<Softmax>(*loss_named("logistic", 3)));
  CHECK(std::holds_alternative<Squared>(*loss_named("squared", 0)));
  CHECK(!loss_named("other"));
}

}  // namespace sparsefit::test
