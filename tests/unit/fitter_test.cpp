#include "fit/fitter/fitter.hpp"

#include <numeric>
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

TEST_CASE("each term pays its own penalty, which may change from fit to fit") {
  Dataset data = random_dataset({400, 9, 6, ValueType::doubles, 0});
  const std::span columns = data.features.columns_by_id;
  data.matrix = Design(data.matrix, {}, {{0, columns.first(3)}, {1, columns.subspan(3, 3)}, {2, columns.last(3)}});
  const auto solver = GENERATE(std::optional<SolverId>(), std::optional(SolverId::lbfgs));
  FitOptions options{.loss = Squared(), .penalty = {.l1 = 0.01, .l2 = 0.1}, .solver = solver, .tol = 1e-12};
  const Fitter fitter({}, data, options, {});
  for (const std::vector<TermPenalty>& terms :
       {std::vector<TermPenalty>{{0, 3}, {5, 0}, {1, 1}}, {{0, 0}, {1, 2}, {2, 1}}, {{0, 0}, {1, 2.2}, {2, 1}}, {}}) {
    options.penalty.terms = terms;
    const Fit fit = fitter.fit(options, {.company = {.has_siblings = true}});
    CHECK((fit.status == Status::converged && fit.certified));
    // At the optimum, each weight's penalty balances the loss's slope.
    Numbers slopes(columns.size());
    const double total = std::accumulate(data.weights.begin(), data.weights.end(), 0.0);
    for (std::size_t row = 0; row < data.matrix.rows; ++row) {
      double residual = fit.model.intercept[0] - data.labels[row];
      data.matrix.for_each_in_row(row,
                                  [&](auto j, double x) { residual += x * fit.model.weight(data.features.ids[j]); });
      data.matrix.for_each_in_row(row, [&](auto j, double x) { slopes[j] += data.weight(row) / total * residual * x; });
    }
    for (std::size_t at = 0; at < columns.size(); ++at) {
      const TermPenalty own = terms.empty() ? TermPenalty() : terms[at / 3];
      const double weight = fit.model.weight(data.features.ids[columns[at]]);
      const double pull = -slopes[columns[at]] - 0.1 * own.l2 * weight;
      CHECK(std::fabs(pull) < 0.01 * own.l1 + 1e-5);
      if (weight != 0) CHECK(pull == Approx(std::copysign(0.01 * own.l1, weight)).margin(1e-5));
    }
  }
  options.penalty.terms = GENERATE(std::vector<TermPenalty>(2), std::vector<TermPenalty>(3, {-1, 1}));
  CHECK_THROWS_WITH(fitter.fit(options, {}), Catch::Contains("a penalty per term"));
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
