#include "objective/objective.hpp"

#include "support/catch.hpp"
#include "support/fixtures.hpp"

namespace sparsefit::test {

TEST_CASE("the gradient and the Hessian product agree with finite differences") {
  const std::size_t classes = GENERATE(0U, 2U, 3U);
  const bool intercept = GENERATE(true, false);
  CAPTURE(classes, intercept);
  FitOptions options;
  options.intercept = intercept;
  options.standardize = classes == 2;
  const Fixture fixture({30, 6, 3, ValueType::doubles, classes}, options);
  Objective objective(fixture.problem, {0, 0.1}, *fixture.backend);
  const Numbers centre = random_numbers(fixture.rows.parameter_count(), 1);
  const Numbers direction = random_numbers(centre.size(), 2);
  Point point = objective.make_point();
  const auto evaluate_at = [&](double step) {
    fixture.backend->assign(point.parameters, {{1, fixture.upload(centre)}, {step, fixture.upload(direction)}});
    objective.evaluate(point);
    objective.differentiate(point);
    return std::pair(point.value(), fixture.download(point.gradient));
  };
  constexpr double kStep = 1e-5;
  const auto [value_after, gradient_after] = evaluate_at(kStep);
  const auto [value_before, gradient_before] = evaluate_at(-kStep);
  evaluate_at(0);

  const double slope = fixture.backend->dot(point.gradient, fixture.upload(direction));
  CHECK(worst_error({slope}, {(value_after - value_before) / (2 * kStep)}) < 1e-8);
  Exact expected(centre.size());
  for (std::size_t i = 0; i < expected.size(); ++i)
    expected[i] = (gradient_after[i] - gradient_before[i]) / (2 * kStep);
  Vector change = objective.margin_vector();
  Vector product = objective.parameter_vector();
  objective.hessian_product(objective.curvature(point), fixture.upload(direction), change, product);
  CHECK(worst_error(fixture.download(product), expected) < 1e-8);
}

TEST_CASE("the preconditioner inverts the Hessian's diagonal") {
  const std::size_t classes = GENERATE(0U, 2U, 3U);
  const ValueType type = GENERATE(ValueType::ones, ValueType::floats);
  CAPTURE(classes, type);
  const Fixture fixture({30, 4, 2, type, classes});
  Objective objective(fixture.problem, {0, 0.1}, *fixture.backend);
  Point point = objective.make_point();
  const std::size_t size = point.parameters.size();
  objective.start_at(point, random_numbers(size, 1));
  Vector change = objective.margin_vector();
  Vector out = objective.parameter_vector();
  Exact expected;
  for (std::size_t i = 0; i < size; ++i) {
    Numbers unit(size);
    unit[i] = 1;
    objective.hessian_product(objective.curvature(point), fixture.upload(unit), change, out);
    expected.push_back(1 / fixture.download(out)[i]);
  }
  objective.inverse_diagonal(objective.curvature(point), change, out);
  CHECK(worst_error(fixture.download(out), expected) < 1e-12);
}

}  // namespace sparsefit::test
