#include "fit/driver/fit.hpp"
#include "support/catch.hpp"
#include "support/fixtures.hpp"

namespace sparsefit::test {
namespace {

struct SystemLog final : Observer {
  void detail(std::string_view message) override { text += message; }
  std::string text;
};

/// Fits with one solver and forced methods, and checks each fit against a tight one by proximal gradient.
struct Forced {
  Forced(const Shape& shape, const FitOptions& options, SolverId forced) : fixture(shape, options), solver(forced) {
    FitOptions tight = fixture.options;
    tight.tol = 1e-11;
    const bool has_kink = traits_of(tight.loss).has_kink;
    optimum = run_plan({fixture.problem, tight}, {{has_kink ? SolverId::interior : SolverId::prox}}).objective;
  }

  /// Returns the passes.
  double fit(const Methods& methods, std::string_view system = "") {
    SystemLog log;
    const FitResult result = run_plan({.problem = fixture.problem, .options = fixture.options, .listener = &log},
                                      {.solvers = {solver}, .methods = methods});
    CAPTURE(system, log.text);
    CHECK((result.status == Status::converged && result.certified));
    CHECK(1 - optimum / result.objective <= result.gap);
    CHECK(1 - optimum / result.objective > -1e-10);
    CHECK(log.text.find(system) != std::string::npos);
    return result.passes;
  }

  Fixture fixture;
  SolverId solver;
  double optimum = 0;
};

}  // namespace

TEST_CASE("every Newton system can be forced, and reaches the same optimum") {
  const std::size_t classes = GENERATE(0U, 2U, 3U);
  Forced newton({150, 3 + 12 + 60, 3, ValueType::ones, classes, {3, 12, 60}}, {.penalty = {.c = 10}}, SolverId::newton);
  newton.fit({{SystemId::dense}}, "dense");
  newton.fit({{SystemId::diagonal}}, "diagonal");
  newton.fit({{SystemId::block, 75}}, ": block");
  newton.fit({{SystemId::block, 10}}, "partial block");
  newton.fit({{SystemId::row_space}}, "row space");
  newton.fit({{.may_have_fields = true}}, "fields");
  newton.fit({{.has_float_rows = true}}, "diagonal");
  newton.fit({{.id = SystemId::block, .block_features = 75, .is_on_gpu = true}}, "host");
  if (classes < 3) newton.fit({{.most_rough_products = 2}}, "exact block");
}

TEST_CASE("every kind of step of cd can be forced, and reaches the same optimum") {
  const std::size_t classes = GENERATE(0U, 2U, 3U);
  Forced cd({150, 60, 20, ValueType::floats, classes}, {.penalty = {.c = 10, .l1_ratio = 1}}, SolverId::cd);
  const double by_sweeps = cd.fit({.cd = {.has_gram = false}});
  CHECK(cd.fit({.cd = {.sweep_passes = INFINITY}}) != by_sweeps);
  CHECK(cd.fit({.cd = {.has_gram = false, .has_block_steps = false, .has_momentum = false}}) != by_sweeps);
  cd.fit({.system = {SystemId::block, 60}, .cd = {.sweep_passes = 1, .barrier_passes = 0, .has_gram = false}}, "block");
}

TEST_CASE("dual-cd reaches the same optimum with each of its helps and without") {
  const Loss loss = GENERATE(Loss(Squared()), Loss(Hinge()));
  const std::size_t classes = traits_of(loss).is_classifier() ? 2 : 0;
  Forced dual({150, 400, 8, ValueType::floats, classes}, {.loss = loss, .penalty = {.c = 10}}, SolverId::dual_cd);
  CHECK(dual.fit({}) < dual.fit({.dual = {.has_momentum = false, .has_focus = false}}));
}

}  // namespace sparsefit::test
