#include "fit/fitter/fitter.hpp"

#include "support/catch.hpp"
#include "support/fixtures.hpp"

namespace sparsefit::test {
namespace {

struct PathPasses {
  double kept = 0;   ///< with one fitter
  double fresh = 0;  ///< with a new one for each penalty, from the same weights
};

/// Every fit of one fitter must have the optimum of a fit on its own.
PathPasses follow(const Shape& shape, FitOptions options, double step = 1.2) {
  const Dataset data = random_dataset(shape);
  const Fitter fitter({}, data, options, {});
  const FitHooks hooks{.company = {.has_siblings = true, .penalty_jump = step}};
  PathPasses passes;
  FitResult last;
  for (int point = 0; point < 12; ++point, options.penalty.c *= step) {
    const FitResult fresh = Fitter({}, data, options, {}).solve(options, hooks, last.weights);
    last = fitter.solve(options, hooks, last.weights);
    CHECK((last.status == Status::converged && last.certified));
    CHECK(std::fabs(1 - fresh.objective / last.objective) <= std::max(last.gap, fresh.gap) + 1e-14);
    passes = {passes.kept + last.passes, passes.fresh + fresh.passes};
  }
  return passes;
}

}  // namespace

TEST_CASE("a fitter reaches each penalty's optimum, in steps of any size") {
  const std::size_t classes = GENERATE(0U, 2U, 3U);
  FitOptions options{.loss = classes == 0 ? Loss(Squared()) : Logistic(), .penalty = {1e-3, GENERATE(0.0, 0.5, 1.0)}};
  options.rules.nonnegative = GENERATE(false, true);
  options.solver = options.penalty.has_l1() || options.rules.nonnegative ? SolverId::cd : SolverId::newton;
  follow({300, GENERATE(12U, 400U), 20, ValueType::doubles, classes}, options, GENERATE(1.3, 2.5));
}

TEST_CASE("a fitter keeps the Gram matrix of the squared loss") {
  const auto [kept, fresh] =
      follow({2000, 60, 200, ValueType::doubles, 0}, {.loss = Squared(), .penalty = {1, GENERATE(0.0, 1.0)}});
  CHECK(kept < 0.7 * fresh);
}

TEST_CASE("a fitter keeps the dual point at a kink") {
  const auto [kept, fresh] = follow({1500, 3000, 20}, {.loss = Hinge(), .solver = SolverId::dual_cd}, 1.05);
  CHECK(kept < 0.9 * fresh);
}

TEST_CASE("a start at the optimum takes no step") {
  const Dataset data = random_dataset({500, 800, 20});
  FitOptions options{.penalty = {1, GENERATE(0.0, 1.0)}, .tol = 1e-13};
  const Fit first = Fitter({}, data, options, {}).fit(options, {});
  options.tol = 1e-5;
  const Fit second = Fitter({}, data, options, {}).fit(options, {&first.model});
  CHECK((second.status == Status::converged && second.certified));
  CHECK(second.iterations == 0);
  CHECK(second.objective == Approx(first.objective).epsilon(1e-12));
}

}  // namespace sparsefit::test
