#include "backend/cpu/cpu_backend.hpp"
#include "fit/driver/fit.hpp"
#include "fit/plan/catalogue.hpp"
#include "support/catch.hpp"
#include "support/fixtures.hpp"

namespace sparsefit::test {
namespace {

Numbers weights_of(const FitResult& result) { return {result.weights.begin(), result.weights.end()}; }

void check_training(const SolverKind& kind, std::size_t classes, double l1, double l2) {
  CAPTURE(name_of(kind.id), classes, l1, l2);
  const FitOptions options{.penalty = {.l1 = l1, .l2 = l2}, .solver = kind.id, .adam = {.epochs = 2, .batch_size = 16}};
  if (!why_unsuitable(kind, options, 1).empty()) return;
  const Fixture fixture({40, 3, 2, ValueType::doubles, classes}, options);
  if (kind.cpu_only && fixture.backend->name() != "cpu") return;
  const FitRequest request{fixture.problem, fixture.options};
  const FitResult result = run_plan(request, {{kind.id}}, *fixture.backend);
  REQUIRE(result.succeeded());
  CHECK(result.device == fixture.backend->name());
  if (kind.id == SolverId::adam) {
    const Numbers expected = weights_of(run_plan(request, {{kind.id}}, *make_cpu_backend(fixture.rows)));
    CHECK(worst_error(weights_of(result), {expected.begin(), expected.end()}) < 1e-12);
    return;
  }
  FitOptions tight = fixture.options;
  tight.tol = 1e-12;
  const double optimum = run_plan({fixture.problem, tight}, {{SolverId::prox}}).objective;
  CHECK(1 - optimum / result.objective <= result.gap);
  CHECK(1 - optimum / result.objective > -1e-11);
  if (classes == 2) CHECK(weights_of(run_plan(request, {{kind.id}}, *fixture.backend)) == weights_of(result));
}

}  // namespace

TEST_CASE("every solver reaches the CPU's optimum for every loss and penalty, and repeats bit for bit") {
  for (const SolverKind& kind : solver_kinds()) {
    for (const std::size_t classes : {0U, 2U, 3U}) {
      for (const double l1 : {0.0, 0.02}) {
        for (const double l2 : {0.0, 0.05}) check_training(kind, classes, l1, l2);
      }
    }
  }
}

}  // namespace sparsefit::test
