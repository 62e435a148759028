#include "objective/preconditioners/preconditioner.hpp"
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
    objective.hessian_product(point.derivative, direction, change, product);
    return product;
  }

  /// ‖x − M⁻¹ H x‖ / ‖x‖ in the Hessian's norm, for a random x.
  double error_of(Preconditioner& preconditioner) {
    const Numbers x = random_numbers(point.parameters.size(), 2);
    Numbers error(x.size());
    preconditioner.prepare({point.derivative});
    preconditioner.apply(hessian_times(x), error);
    cpu::add_scaled(-1, x.data(), x.size(), error.data());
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
      GENERATE_COPY(Shape{400, 90, 2, ValueType::ones, classes}, Shape{50, 20, 60, ValueType::doubles, classes});
  Curved at(shape);
  const std::size_t outputs = at.fixture.rows.outputs;
  std::vector<std::size_t> parameters;
  for (std::size_t k = 0; k < outputs; ++k) {
    for (std::size_t j = 0; j <= shape.columns; ++j) {
      if ((j + k) % 4 != 1) parameters.push_back(j * outputs + k);
    }
  }
  cpu::SymmetricMatrix block =
      BlockHessian(at.objective).of_parameters(parameters, at.point.derivative, Fidelity::exact);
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

}  // namespace sparsefit::test
