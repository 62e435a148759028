#include "fit/plan/method_choice.hpp"
#include "objective/gap/newton_gap.hpp"
#include "solvers/line_search.hpp"
#include "solvers/solver.hpp"
#include "support/catch.hpp"
#include "support/fixtures.hpp"

namespace sparsefit::test {
namespace {

/// An objective with a point away from its optimum.
struct Start {
  Start(std::size_t classes, const Penalty& penalty)
      : fixture({60, 6, 3, ValueType::doubles, classes}),
        objective(fixture.problem, penalty, *fixture.backend, choose_methods(fixture.problem, penalty)),
        point(objective.make_point()) {
    objective.start_at(point, random_numbers(point.parameters.size(), 1));
    objective.differentiate(point);
  }

  Fixture fixture;
  Objective objective;
  Point point;
  Backend& backend = *fixture.backend;
  Vector direction = objective.parameter_vector();
};

}  // namespace

TEST_CASE("a line search flattens the slope from any first step, and leaves a true point") {
  Start at(GENERATE(0U, 2U, 3U), {0, 0.01});
  LineSearch search(at.objective);
  const double before = at.point.value();
  CHECK(search.move(at.point, at.point.gradient, {}) == 0);
  at.backend.assign(at.direction, {{-1, at.point.gradient}});
  const double first_slope = at.backend.dot(at.point.gradient, at.direction);
  REQUIRE(search.move(at.point, at.direction, {.first_step = GENERATE(1e-9, 1.0, 1e9), .slope_share = 1e-3}) > 0);
  const double claimed = at.point.value();
  at.objective.evaluate(at.point);
  at.objective.differentiate(at.point);
  CHECK(claimed < before);
  CHECK(worst_error({claimed}, {at.point.value()}) < 1e-13);
  CHECK(std::fabs(at.backend.dot(at.point.gradient, at.direction)) <= -1e-3 * first_slope);
}

TEST_CASE("an orthant search stops weights at zero") {
  Start at(2, {0.5, 0});
  const Numbers before = at.fixture.download(at.point.parameters);
  Vector pseudo = at.objective.parameter_vector();
  at.backend.run(PseudoGradient{
      {at.objective.coordinates()}, at.point.parameters.data(), at.point.gradient.data(), pseudo.data()});
  at.backend.assign(at.direction, {{-1, pseudo}});
  Point trial = at.objective.make_point();
  const auto place = [&](double step) {
    return at.backend.run(OrthantStep{{at.objective.coordinates()},
                                      at.point.parameters.data(),
                                      pseudo.data(),
                                      at.direction.data(),
                                      step,
                                      trial.parameters.data()})[0];
  };
  REQUIRE(backtrack(at.objective, trial, at.point.value(), place) > 0);
  const Numbers after = at.fixture.download(trial.parameters);
  CHECK(trial.value() < at.point.value());
  CHECK(std::ranges::count(after, 0.0) > 0);
  for (std::size_t j = 0; j + 1 < after.size(); ++j) CHECK(after[j] * before[j] >= 0);
}

TEST_CASE("both Newton systems solve the Hessian on the free parameters") {
  Start at(GENERATE(0U, 2U, 3U), {0, 0.01});
  const auto system = GENERATE(true, false) ? make_dense_system(at.objective) : make_iterative_system(at.objective);
  Numbers free(at.direction.size(), 1);
  const bool is_restricted = GENERATE(true, false);
  if (is_restricted) free[1] = free[4] = 0;
  at.backend.run(RestrictTo{{at.objective.coordinates()}, free.data(), at.point.gradient.data()});
  system->prepare({at.objective.curvature(at.point), is_restricted ? ConstSpan(free) : ConstSpan()});
  const NewtonStep step = system->solve(at.point.gradient, {.relative_residual = 1e-12}, at.direction);
  Vector change = at.objective.margin_vector();
  Vector product = at.objective.parameter_vector();
  at.objective.hessian_product(at.objective.curvature(at.point), at.direction, change, product);
  for (std::size_t i = 0; i < free.size(); ++i) {
    CHECK(std::fabs(free[i] != 0 ? product.data()[i] + at.point.gradient.data()[i] : at.direction.data()[i]) < 1e-9);
  }
  CHECK(worst_error({step.decrement}, {-at.backend.dot(at.point.gradient, at.direction)}) < 1e-9);
}

TEST_CASE("the gaps bound the distance to the optimum all the way there, and close") {
  Start at(GENERATE(0U, 2U, 3U), GENERATE(Penalty{0, 0.01}, Penalty{0.01, 0}, Penalty{0.01, 0.01}));
  DualityGap duality(at.objective);
  NewtonGap newton(at.objective, duality);
  const auto solver = make_proximal_gradient({at.objective, at.point, at.fixture.options});
  double best_lower_bound = 0;
  int sharp_gaps = 0;
  for (int step = 0; step < 400; ++step) {
    solver->step(0);
    at.objective.differentiate(at.point);
    const Gap sharp = newton.measure(at.point, 1e-4, 100);
    sharp_gaps += sharp.certified ? 1 : 0;
    const double gap = std::min(duality.bound(at.point), sharp.certified ? sharp.size : INFINITY);
    best_lower_bound = std::max(best_lower_bound, at.point.value() - gap);
  }
  CHECK(sharp_gaps > 0);
  CHECK(best_lower_bound <= at.point.value());
  CHECK(best_lower_bound > at.point.value() - 1e-12);
}

}  // namespace sparsefit::test
