#include "objective/preconditioners/preconditioner.hpp"
#include "objective/preconditioners/staleness.hpp"
#include "objective/systems/block_hessian.hpp"
#include "support/catch.hpp"
#include "support/fixtures.hpp"

namespace sparsefit::test {
namespace {

struct Curved {
  explicit Curved(const Shape& shape)
      : fixture(shape), objective(fixture.problem, {0, 1e-4}, *fixture.backend), point(objective.make_point()) {
    Numbers weights = random_numbers(point.parameters.size(), 1);
    for (double& weight : weights) weight *= 0.2;
    objective.start_at(point, weights);
  }

  Numbers hessian_times(const Numbers& direction) {
    Vector change = objective.margin_vector();
    Numbers product(direction.size());
    objective.hessian_product(objective.curvature(point), direction, change, product);
    return product;
  }

  /// ‖x − M⁻¹ H x‖ / ‖x‖ in the Hessian's norm, for a random x.
  double error_of(Preconditioner& preconditioner) {
    const Numbers x = random_numbers(point.parameters.size(), 2);
    Numbers error(x.size());
    preconditioner.prepare({objective.curvature(point)});
    preconditioner.apply(hessian_times(x), error);
    add_scaled(-1, x.data(), x.size(), error.data());
    return std::sqrt(fixture.backend->dot(error, hessian_times(error)) / fixture.backend->dot(x, hessian_times(x)));
  }

  Fixture fixture;
  Objective objective;
  Point point;
};

}  // namespace

TEST_CASE("a block of the Hessian equals its products, for short rows and for long ones") {
  const std::size_t classes = GENERATE(0U, 2U, 3U);
  const Shape shape =
      GENERATE_COPY(Shape{400, 90, 2, ValueType::ones, classes}, Shape{50, 20, 60, ValueType::doubles, classes},
                    Shape{300, 4, 3, ValueType::floats, 3 * classes});
  Curved at(shape);
  const std::size_t outputs = at.fixture.rows.outputs;
  std::vector<std::size_t> parameters;
  for (std::size_t k = 0; k < outputs; ++k) {
    for (std::size_t j = 0; j <= shape.columns; ++j) {
      if ((j + k) % 4 != 1) parameters.push_back(j * outputs + k);
    }
  }
  SymmetricMatrix block =
      BlockHessian(at.objective).of_parameters(parameters, at.objective.curvature(at.point), Fidelity::exact);
  block.mirror();
  for (std::size_t a = 0; a < parameters.size(); ++a) {
    Numbers unit(at.point.parameters.size());
    unit[parameters[a]] = 1;
    Numbers column = at.hessian_times(unit);
    column[parameters[a]] -= at.objective.coordinates().l2[parameters[a] / outputs];
    Exact expected;
    for (const std::size_t i : parameters) expected.push_back(column[i]);
    CHECK(worst_error({block[a], block[a] + block.size()}, expected) < 1e-12);
  }
}

TEST_CASE("with one output, the row space inverts the Hessian") {
  Curved at({30, 80, 40, ValueType::doubles, GENERATE(0U, 2U)});
  CHECK(at.error_of(*make_row_space_preconditioner(at.objective)) < 1e-3);
}

TEST_CASE("a block from a sample of the rows is far nearer to the Hessian than its diagonal is") {
  Curved at({20'000, 30, 60, ValueType::floats, GENERATE(0U, 2U)});
  CHECK(at.error_of(*make_block_preconditioner(at.objective, 30)) <
        0.4 * at.error_of(*make_diagonal_preconditioner(at.objective)));
}

TEST_CASE("the joint preconditioner takes over after a long solve, and sees across the classes") {
  Curved at({2000, 12, 30, ValueType::doubles, 4});
  const auto joint = make_joint_preconditioner(at.objective, make_block_preconditioner(at.objective, 12));
  const double by_class = at.error_of(*joint);
  Numbers out(at.point.parameters.size());
  for (int product = 0; product < 100; ++product) joint->apply(at.point.gradient, out);
  CHECK(at.error_of(*joint) < 0.25 * by_class);
}

TEST_CASE("with one large field, the field preconditioner inverts the Hessian") {
  Curved at({5000, 3 + 12 + 600, 3, ValueType::ones, GENERATE(0U, 2U), {3, 12, 600}});
  CHECK(at.error_of(*make_field_preconditioner(at.objective)) < 1e-6);
}

TEST_CASE("without fields, there is no field preconditioner") {
  Curved at({500, 3, 400});
  CHECK(make_field_preconditioner(at.objective) == nullptr);
}

TEST_CASE("single precision gives the Hessian's products to six digits") {
  const std::size_t classes = GENERATE(0U, 2U, 3U, 7U);
  Curved at({GENERATE(9U, 1001U), GENERATE(45U, 90U), 200, ValueType::doubles, classes});
  REQUIRE(at.fixture.problem.rows().matrix.float_bargain().saving > 0);
  const Numbers direction = random_numbers(at.point.parameters.size(), 2);
  const Numbers expected = at.hessian_times(direction);
  Numbers product(direction.size());
  Numbers change(at.point.margins.size());
  for (int round = 0; round < 20; ++round)  // the first ones pay for the copy
    at.objective.hessian_product(at.objective.curvature(at.point), direction, change, product, true);
  add_scaled(-1, expected.data(), expected.size(), product.data());
  CHECK(std::sqrt(at.fixture.backend->dot(product, product) / at.fixture.backend->dot(expected, expected)) < 1e-6);
}

TEST_CASE("a preconditioner is renewed once the curvature has changed, or after many uses") {
  Curved at({200, 10, 5});
  Staleness staleness(at.objective);
  CHECK(staleness.needs_renewal(at.objective.curvature(at.point)));
  CHECK(!staleness.needs_renewal(at.objective.curvature(at.point)));
  for (int use = 0; use < 100; ++use) staleness.count_use();
  CHECK(staleness.needs_renewal(at.objective.curvature(at.point)));
  for (double& slope : at.point.derivative) slope *= 0.1;
  CHECK(staleness.needs_renewal(at.objective.curvature(at.point)));
}

}  // namespace sparsefit::test
