#include "fit/driver/stopping.hpp"
#include "fit/plan/method_choice.hpp"
#include "support/catch.hpp"
#include "support/fixtures.hpp"

namespace sparsefit::test {
namespace {

constexpr double kTolerance = 1e-6;

/// Least squares or another loss at its null model.
struct Judged {
  explicit Judged(const Penalty& penalty, const Loss& loss = Squared())
      : fixture({200, 8, 4, ValueType::doubles, 0}, {.loss = loss}),
        objective(fixture.problem, penalty, *fixture.backend, choose_methods(fixture.problem, penalty)),
        point(objective.make_point()) {
    objective.start_at_intercepts(point, fixture.problem.targets().null_intercepts);
  }

  std::unique_ptr<Solver> solver() { return make_gradient_descent({objective, point, fixture.options}); }
  double optimum() {
    Point best = objective.make_point();
    objective.start_at_intercepts(best, fixture.problem.targets().null_intercepts);
    make_newton({objective, best, fixture.options})->step(0);
    return best.value();
  }

  Fixture fixture;
  Objective objective;
  Point point;
  StoppingTest stopping{objective, kTolerance};
  double null_value = fixture.problem.targets().null_value;
};

}  // namespace

TEST_CASE("the target is a share of the objective or of its gain, whichever is less, and never below rounding") {
  Judged at({0, 0.01});
  const auto share_at = [&](double share) { return at.stopping.target(share * at.null_value) / at.null_value; };
  CHECK(worst_error({share_at(0.2) / (0.2 * kTolerance)}, {1}) < 1e-12);
  CHECK(worst_error({share_at(0.9) / (0.1 * kTolerance)}, {1}) < 1e-12);
  CHECK(worst_error({share_at(0) / 1e-14}, {1}) < 1e-12);
  CHECK(worst_error({share_at(1.5) / 1e-14}, {1}) < 1e-12);
  at.stopping.set_null_value(at.null_value / 4);
  CHECK(worst_error({share_at(0.2) / (0.05 * kTolerance)}, {1}) < 1e-12);
}

TEST_CASE("at a kink, the target leaves more room for rounding") {
  const Judged at({0, 0.01}, Quantile());
  CHECK(worst_error({at.stopping.target(0) / (1e-12 * at.null_value)}, {1}) < 1e-12);
  CHECK(worst_error({at.stopping.target(at.null_value) / (1e-10 * at.null_value)}, {1}) < 1e-12);
}

TEST_CASE("a fit stops soon after it is near enough, on a gap that covers the distance and is rarely measured") {
  const double l2 = GENERATE(0.0, 1e-9, 0.01);
  Judged at({0, l2});
  const double optimum = at.optimum();
  const auto solver = at.solver();
  int measured = 0;
  int needed = 0;
  int steps = 0;
  std::optional<Gap> gap;
  while (!(gap && gap->size <= at.stopping.target(at.point.value()))) {
    REQUIRE(++steps < 200);
    gap = at.stopping.after_step(*solver, at.point, solver->step(0));
    measured += gap ? 1 : 0;
    needed += at.point.value() - optimum > at.stopping.target(at.point.value()) ? 1 : 0;
  }
  CHECK(gap->size >= at.point.value() - optimum);
  CHECK(gap->certified == (l2 > 0));
  CHECK(measured <= 3);
  CHECK(steps <= 2 * needed + 2);
}

TEST_CASE("a guess is never believed, and a wide one costs no pass") {
  Judged at({0, 0.01});
  const double distance = at.point.value() - at.optimum();
  const auto solver = at.solver();
  const double passes = at.objective.passes();
  CHECK(!at.stopping.after_step(*solver, at.point, {at.point.value(), GapGuess{distance, distance}}));
  CHECK(at.objective.passes() == passes);
  for (const Progress& claim : {Progress{at.point.value(), GapGuess{0, 0}}, Progress{.stuck = true}})
    CHECK(at.stopping.after_step(*solver, at.point, claim).value_or(Gap{0}).size >= distance);
}

TEST_CASE("a run that is cut short gets a true gap, and without a solver only its objective") {
  Judged at({0, 0.01});
  const auto solver = at.solver();
  for (int step = 0; step < 4; ++step) solver->step(0);
  const Gap gap = at.stopping.at_end(solver.get(), at.point);
  CHECK(gap.certified);
  CHECK(gap.size >= at.point.value() - at.optimum());
  CHECK(gap.size < at.point.value());
  const Gap unknown = at.stopping.at_end(nullptr, at.point);
  CHECK(!unknown.certified);
  CHECK(unknown.size == at.point.value());
}

}  // namespace sparsefit::test
