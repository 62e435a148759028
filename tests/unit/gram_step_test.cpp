#include <numeric>

#include "objective/gap/duality_gap.hpp"
#include "solvers/coordinate/gram/gram_step.hpp"
#include "support/catch.hpp"
#include "support/fixtures.hpp"

namespace sparsefit::test {
namespace {

constexpr std::size_t kGramColumns = 20;

/// A lasso at weights of this size.
struct Stepped {
  explicit Stepped(std::size_t classes, double size = 0, const FitOptions& options = {})
      : fixture({300, kGramColumns, 8, ValueType::doubles, classes}, options),
        objective(fixture.problem, {.l1 = 0.01, .has_limits = options.rules.has_limits()}, *fixture.backend),
        point(objective.make_point()),
        all(kGramColumns * fixture.rows.outputs) {
    Numbers weights = random_numbers(point.parameters.size(), 1);
    for (double& weight : weights) weight *= size;
    objective.start_at(point, weights);
    std::iota(all.begin(), all.end(), 0);
  }

  bool take(std::span<const std::size_t> weights) {
    objective.differentiate(point);
    return gram.take(point, weights);
  }
  double gap() { return DualityGap(objective).bound(point); }

  Fixture fixture;
  Objective objective;
  Point point;
  ModelSearch search{objective, point};
  GramStep gram{objective, search};
  std::vector<std::size_t> all;
};

}  // namespace

TEST_CASE("one Gram step solves a quadratic lasso, and the next reuses its model") {
  Stepped at(0);
  REQUIRE(at.take(at.all));
  const double reached = at.point.value();
  CHECK(std::ranges::count(at.point.parameters, 0.0) > 0);
  const double passes = at.objective.passes();
  at.take(at.all);
  CHECK(at.objective.passes() - passes <= 1);
  CHECK(reached - (at.point.value() - at.gap()) < 1e-6 * reached);
}

TEST_CASE("Gram steps never raise the objective, and close the gap from far away") {
  Stepped at(GENERATE(2U, 3U), GENERATE(0.0, 10.0));
  for (int step = 0; step < 30 && at.gap() > 1e-8; ++step) {
    const double before = at.point.value();
    at.take(at.all);
    CHECK(at.point.value() <= before * (1 + kValueRounding));
  }
  CHECK(at.gap() <= 1e-8);
}

TEST_CASE("a step that was cut short damps the next models, and whole steps undo that") {
  Stepped at(2);
  at.objective.differentiate(at.point);
  const double before = at.point.value();
  const std::size_t steepest =
      std::ranges::max(at.all, {}, [&](auto i) { return std::fabs(at.point.gradient.data()[i]); });
  REQUIRE(at.search.move({&steepest, 1}, Numbers{-100 * at.point.gradient.data()[steepest]}));
  CHECK(at.point.value() < before);
  CHECK(at.search.damping() > 0.1);
  for (int step = 0; step < 12; ++step) at.take(at.all);
  CHECK(at.search.damping() == 0);
}

TEST_CASE("a Gram step moves only its weights and the intercept") {
  Stepped at(2, 1);
  const Numbers before = at.fixture.download(at.point.parameters);
  REQUIRE(at.take(std::vector<std::size_t>{1, 4}));
  for (std::size_t j = 0; j <= kGramColumns; ++j)
    CHECK((at.point.parameters.data()[j] != before[j]) == (j == 1 || j == 4 || j == kGramColumns));
}

TEST_CASE("a Gram step keeps the limits") {
  Stepped free(0);
  Stepped limited(0, 0, {.rules = {.nonnegative = true}});
  for (Stepped* at : {&free, &limited}) {
    at->take(at->all);
    CHECK((std::ranges::min(ConstSpan(at->point.parameters).first(kGramColumns)) < 0) == (at == &free));
  }
  limited.take(limited.all);
  CHECK(limited.gap() < 1e-6 * limited.point.value());
}

TEST_CASE("a Gram step costs more with more weights, and is ruled out without room") {
  const Stepped at(2);
  CHECK(at.gram.passes(std::span(at.all).first(5)) < at.gram.passes(at.all));
  CHECK(std::isfinite(at.gram.passes(at.all)));
  CHECK(std::isinf(Stepped(2, 0, {.memory = 1000}).gram.passes(at.all)));
}

}  // namespace sparsefit::test
