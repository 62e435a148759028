#include "fit/fitter/trainer.hpp"
#include "support/catch.hpp"
#include "support/fixtures.hpp"

namespace sparsefit::test {
namespace {

/// Rows in which some classes have no weight.
struct Thinned {
  Thinned(std::size_t classes, const std::vector<double>& absent)
      : data(random_dataset({300, 6, 4, ValueType::doubles, classes})),
        weights(data.weights.begin(), data.weights.end()),
        labels(data.labels.begin(), data.labels.end()) {
    for (std::size_t row = 0; row < labels.size(); ++row) {
      if (std::ranges::count(absent, labels[row]) > 0) weights[row] = 0;
    }
  }

  [[nodiscard]] Fit fitted(const FitOptions& options, const Model* start = nullptr) const {
    return fit({}, {data.matrix.sparse, labels, weights}, options, start);
  }
  [[nodiscard]] Numbers chances(const Model& model) const {
    Numbers out(labels.size() * model.outputs());
    predict({}, model, data.matrix.sparse, out);
    return out;
  }

  Dataset data;
  Numbers weights, labels;
};

}  // namespace

TEST_CASE("a class without weight is never predicted, and the others are fitted as if it were not there") {
  const std::size_t classes = GENERATE(3U, 4U);
  FitOptions options{.penalty = {.l1_ratio = GENERATE(0.0, 1.0)}, .tol = 1e-12};
  options.balances_classes = GENERATE(false, true);
  if (options.penalty.l1_ratio == 0) options.solver = GENERATE(SolverId::newton, SolverId::dual_cd, SolverId::cd);
  Thinned rows(classes, {0});
  const Fit found = rows.fitted(options);
  REQUIRE(found.status == Status::converged);
  REQUIRE(found.model.outputs() == classes);
  CHECK(rows.fitted(options, &found.model).history[0].objective < found.objective * (1 + 1e-12));
  const Numbers chances = rows.chances(found.model);

  std::ranges::replace(rows.labels, 0.0, 1.0);
  // Two classes share one weight where softmax has two halves, which halves an L2 penalty.
  if (classes == 3 && options.penalty.l1_ratio == 0) options.penalty.c = 2;
  const Fit without = rows.fitted(options);
  const Numbers expected = rows.chances(without.model);
  CHECK(worst_error({found.objective}, {without.objective}) < 1e-11);
  for (std::size_t row = 0; row < rows.labels.size(); ++row) {
    CHECK(chances[row * classes] < 1e-17);
    CHECK(worst_error({chances[(row + 1) * classes - 1]}, {expected[(row + 1) * without.model.outputs() - 1]}) < 1e-5);
  }
}

TEST_CASE("a class without weight keeps the weights of a prior") {
  const auto prior = std::make_shared<Model>(Thinned(3, {}).fitted({}).model);
  const Model model = Thinned(3, {1}).fitted({.rules = {.prior = prior}}).model;
  for (std::uint64_t id = 0; id < 6; ++id) {
    CHECK(model.weight(id, 1) == prior->weight(id, 1));
    CHECK(model.weight(id, 0) != prior->weight(id, 0));
  }
}

TEST_CASE("the only class with any weight is refused or, on request, always predicted") {
  const double absent = GENERATE(0.0, 1.0);
  const Thinned rows(2, {absent});
  CHECK_THROWS_AS(rows.fitted({}), InputError);
  const Fit found = rows.fitted({.takes_one_class = true});
  CHECK(found.objective < 1e-17);
  for (const double chance : rows.chances(found.model)) CHECK(std::fabs(chance - (1 - absent)) < 1e-15);
  for (const double margin : rows.chances(rows.fitted({.loss = Hinge(), .takes_one_class = true}).model))
    CHECK(margin == 1 - 2 * absent);
  const Thinned three(3, {absent, 2});
  CHECK(three.chances(three.fitted({.takes_one_class = true}).model)[absent == 0 ? 1 : 0] == 1);
}

TEST_CASE("standardizing some features is penalising those by their variance") {
  const Dataset data = random_dataset({300, 6, 4, ValueType::doubles, GENERATE(2U, 3U)});
  const Problem problem({}, data, {});
  FitOptions chosen{.multiclass = GENERATE(Multiclass::automatic, Multiclass::one_against_rest), .tol = 1e-12};
  chosen.solver = GENERATE(SolverId::newton, SolverId::dual_cd);
  FitOptions by_factors = chosen;
  chosen.rules.standardized = {4, 1, 99};
  by_factors.rules.factors = {{1, problem.moments(1).variance}, {4, problem.moments(4).variance}};
  const auto objective = [&](const FitOptions& options) {
    return fit({}, {data.matrix.sparse, data.labels, data.weights}, options).objective;
  };
  CHECK(worst_error({objective(chosen)}, {objective(by_factors)}) < 1e-11);
  by_factors.rules = {};
  CHECK(worst_error({objective(chosen)}, {objective(by_factors)}) > 1e-5);
}

}  // namespace sparsefit::test
