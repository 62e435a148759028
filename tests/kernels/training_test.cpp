#include "backend/cpu/cpu_backend.hpp"
#include "fit/driver/fit.hpp"
#include "fit/plan/catalogue.hpp"
#include "support/catch.hpp"
#include "support/fixtures.hpp"

namespace sparsefit::test {
namespace {

Numbers weights_of(const FitResult& result) { return {result.weights.begin(), result.weights.end()}; }

void check_training(const SolverKind& kind, std::size_t classes, FitOptions options) {
  const LossTraits loss = traits_of(options.loss);
  CAPTURE(name_of(kind.id), loss.name, classes, *options.penalty.l1, *options.penalty.l2);
  options.solver = kind.id;
  options.adam = {.epochs = 2, .batch_size = 16};
  if (!why_unsuitable(kind, Demands(options)).empty()) return;
  const Fixture fixture({40, 3, 2, ValueType::doubles, classes, {}, loss.has_log_link}, options);
  if (kind.cpu_only && fixture.device() != Device::cpu) return;
  const FitRequest request{fixture.problem, fixture.options};
  const Plan plan = plan_for(fixture.problem, fixture.options, kind.id, fixture.device());
  const FitResult result = run_plan(request, plan, *fixture.backend);
  CAPTURE(result.advice, result.gap, result.iterations);
  REQUIRE(result.succeeded());
  CHECK(result.device == fixture.backend->name());
  if (kind.id == SolverId::adam) {
    const Numbers expected = weights_of(run_plan(request, {{kind.id}}, *make_cpu_backend(fixture.rows)));
    CHECK(worst_error(weights_of(result), {expected.begin(), expected.end()}) < 1e-12);
    return;
  }
  FitOptions tight = fixture.options;
  tight.tol = 1e-12;
  const SolverId reference = loss.has_kink ? SolverId::interior : SolverId::prox;
  const double optimum = run_plan({fixture.problem, tight}, plan_for(fixture.problem, tight, reference)).objective;
  CHECK(1 - optimum / result.objective <= result.gap);
  CHECK(1 - optimum / result.objective > -1e-11);
  if (classes == 2) CHECK(weights_of(run_plan(request, plan, *fixture.backend)) == weights_of(result));
}

}  // namespace

TEST_CASE("every solver reaches the CPU's optimum for every penalty, and repeats bit for bit") {
  for (const SolverKind& kind : solver_kinds()) {
    for (const std::size_t classes : {0U, 2U, 3U}) {
      for (const double l1 : {0.0, 0.02}) {
        for (const double l2 : {0.0, 0.05}) check_training(kind, classes, {.penalty = {.l1 = l1, .l2 = l2}});
      }
    }
  }
}

TEST_CASE("every solver reaches the CPU's optimum for every loss that it takes") {
  for (const SolverKind& kind : solver_kinds()) {
    for (const Loss& loss : registered_losses()) {
      const LossTraits traits = traits_of(loss);
      if (traits.is_quadratic || traits.gives_probabilities) continue;
      check_training(kind, traits.is_classifier() ? 2 : 0, {.loss = loss, .penalty = {.l1 = 0, .l2 = 0.05}});
    }
  }
}

TEST_CASE("every solver that takes limits and penalty factors reaches the CPU's optimum with them") {
  const FeatureRules rules{.factors = {{0, 0.0}, {1, 3.0}}, .limits = {{0, {-0.05, 0.05}}, {2, {0, INFINITY}}}};
  for (const SolverKind& kind : solver_kinds()) {
    for (const std::size_t classes : {0U, 2U, 3U})
      check_training(kind, classes, {.penalty = {.l1 = 0.01, .l2 = 0.05}, .rules = rules});
  }
}

}  // namespace sparsefit::test
