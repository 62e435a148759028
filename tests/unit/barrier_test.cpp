#include "fit/plan/method_choice.hpp"
#include "linalg/held_newton.hpp"
#include "objective/gap/duality_gap.hpp"
#include "solvers/interior/barrier_steps.hpp"
#include "support/catch.hpp"
#include "support/fixtures.hpp"

namespace sparsefit::test {

TEST_CASE("the barrier method closes the gap in a few dozen steps, and leaves exact zeros") {
  const std::size_t classes = GENERATE(0U, 2U, 3U);
  const Fixture fixture({600, 3 + 12 + 60, 3, ValueType::ones, classes, {3, 12, 60}});
  Objective objective(fixture.problem, {2e-3, 0}, *fixture.backend, {{SystemId::block, fixture.problem.features()}});
  Point point = objective.make_point();
  objective.start_at(point, random_numbers(point.parameters.size(), 1));
  objective.differentiate(point);
  BarrierSteps barrier(objective, make_iterative_system(objective), point, INFINITY);
  constexpr double kTarget = 1e-7;
  double gap = INFINITY;
  for (int step = 0; step < 60 && gap > kTarget; ++step) {
    CAPTURE(classes, step, gap);
    REQUIRE(!barrier.step(point, kTarget).stuck);
    gap = DualityGap(objective).bound(point, {barrier.dual_margins()});
  }
  CHECK(gap <= kTarget);
  CHECK(std::ranges::count(point.parameters, 0.0) > 10);
}

TEST_CASE("the barrier method gives up on a gap that rounding hides") {
  const Fixture fixture({200, 20, 5});
  Objective objective(fixture.problem, {2e-3, 0}, *fixture.backend, choose_methods(fixture.problem, {2e-3, 0}));
  Point point = objective.make_point();
  objective.start_at(point, random_numbers(point.parameters.size(), 1));
  objective.differentiate(point);
  BarrierSteps barrier(objective, make_iterative_system(objective), point, INFINITY);
  int steps = 0;
  while (steps < 1000 && !barrier.step(point, 0).stuck) ++steps;
  CHECK(steps < 200);
  CHECK(std::isfinite(point.value()));
}

TEST_CASE("a Newton step holds a variable at its bound, and solves for the others") {
  SymmetricMatrix hessian(2);
  hessian[0][0] = hessian[1][1] = 2;
  hessian[0][1] = hessian[1][0] = 1;
  CholeskyFactor factor(hessian, 0);
  const Box box{{-3, -3}, {-9, -9}, {0.5, 9}};  // the free minimum is (1, 1)
  CHECK(worst_error(follow_newton(factor, box, 2).step, {0.5, 1.25}) < 1e-14);
  const BoxStep cut = follow_newton(factor, box, 0);
  CHECK(worst_error(cut.step, {0.5, 0.5}) < 1e-14);
  CHECK(worst_error({cut.way_left}, {0.5}) < 1e-14);
}

}  // namespace sparsefit::test
