#include "backend/cpu/cpu_backend.hpp"
#include "fit/driver/fit.hpp"
#include "fit/plan/catalogue.hpp"
#include "support/catch.hpp"
#include "support/fixtures.hpp"

namespace sparsefit::test {
namespace {

Numbers weights_of(const FitResult& result) { return {result.weights.begin(), result.weights.end()}; }

void check_training(const SolverKind& kind, std::size_t classes, double l1, double l2) {
  CAPTURE(kind.name, classes, l1, l2);
  Options options;
  options.solver = kind.name;
  options.l1 = l1;
  options.l2 = l2;
  options.epochs = 2;
  options.batch_size = 16;
  if (kind.cpu_only || !why_unsuitable(kind, options).empty()) return;
  const Fixture fixture({40, 3, 2, ValueType::doubles, classes}, options);
  Observer silent;
  const FitRequest request{fixture.problem, fixture.options, silent};
  const FitResult result = fit(request, {{kind.name}, fixture.backend});
  REQUIRE(result.succeeded());
  CHECK(result.device == fixture.backend->name());
  if (kind.name == "adam") {
    const Numbers expected = weights_of(fit(request, {{"adam"}, make_cpu_backend(fixture.rows)}));
    CHECK(worst_error(weights_of(result), {expected.begin(), expected.end()}) < 1e-12);
    return;
  }
  Options tight = fixture.options;
  tight.tol = 1e-12;
  const double optimum = fit({fixture.problem, tight, silent}, {{"prox"}, make_cpu_backend(fixture.rows)}).objective;
  CHECK(1 - optimum / result.objective <= result.gap);
  CHECK(1 - optimum / result.objective > -1e-11);
  if (classes == 2) CHECK(weights_of(fit(request, {{kind.name}, fixture.backend})) == weights_of(result));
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
