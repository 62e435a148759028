#include "backend/device_sizes.hpp"
#include "support/catch.hpp"
#include "support/fixtures.hpp"

namespace sparsefit::test {
namespace {

void check_products(const Shape& shape, bool compensated) {
  CAPTURE(shape.rows, shape.columns, shape.row_length, shape.type, shape.classes, compensated);
  const Fixture fixture(shape, {}, compensated);
  const TrainingRows& rows = fixture.rows;
  const double tolerance = compensated ? 3e-16 : 2e-13;
  const Numbers weights = random_numbers(rows.parameter_count(), 5);
  Vector margins = fixture.backend->allocate(rows.margin_count());
  for (const Product product : {Product::margins, Product::change}) {
    fixture.backend->forward(fixture.upload(weights), product, margins);
    CHECK(worst_error(fixture.download(margins), exact_forward(rows, weights, product)) < tolerance);
  }
  Vector gradient = fixture.backend->allocate(rows.parameter_count());
  for (const unsigned seed : {6U, 7U}) {  // twice, since scratch space is reused
    const Numbers row_values = random_numbers(rows.margin_count(), seed);
    fixture.backend->backward(fixture.upload(row_values), gradient);
    CHECK(worst_error(fixture.download(gradient), exact_backward(rows, row_values)) < tolerance);
  }
}

}  // namespace

TEST_CASE("both products match the reference for every value type and number of outputs") {
  for (const ValueType type : {ValueType::ones, ValueType::floats, ValueType::doubles}) {
    for (const std::size_t classes : {0U, 2U, 3U, 4U, 7U, 16U, 29U}) {
      for (const bool compensated : {false, true}) check_products({37, 23, 4, type, classes}, compensated);
    }
  }
}

TEST_CASE("both products match the reference for short and long rows and columns") {
  for (const std::size_t rows : {2U, 31U, 33U, 255U, 290U, 700U}) check_products({rows, 50, 1}, false);
  for (const std::size_t length : {2U, 5U, 12U, 30U, 100U, 400U}) check_products({13, 3000, length}, false);
  check_products({600, 1, 1, ValueType::doubles, 3}, true);
}

TEST_CASE("both products match the reference on a well filled matrix") {
  for (const ValueType type : {ValueType::ones, ValueType::floats, ValueType::doubles}) {
    const Shape shape{type == ValueType::floats ? 530U : 40U, 17, 60, type, type == ValueType::doubles ? 3U : 2U};
    REQUIRE(gpu::is_dense(random_dataset(shape).matrix.sparse));
    check_products(shape, type == ValueType::ones);
  }
}

TEST_CASE("both products match the reference when they are cut into parts") {
  if (!device_is_fast()) return check_products({1500, 40, 5}, false);  // a GPU transposes this in two parts
  for (const std::size_t columns : {300U, 16'384U, 16'385U}) {         // around the size at which rows are streamed
    check_products({12'001, columns, 30}, false);
    check_products({12'001, columns, 30, ValueType::ones, 3}, false);
  }
  check_products({40'000, 9, 8}, true);
}

TEST_CASE("the loss and its derivatives along a direction match the reference") {
  const std::size_t classes = GENERATE(0U, 2U, 3U, 9U);
  const std::size_t size = GENERATE(9U, 258U, 16'387U);
  const double reach = GENERATE(1, 40, 3000);
  CAPTURE(classes, size, reach);
  const Fixture fixture({device_is_fast() ? size : size % 1000, 5, 2, ValueType::doubles, classes});
  const std::size_t count = fixture.rows.margin_count();
  Numbers margins = random_numbers(count, 1);
  for (double& margin : margins) margin *= reach;
  const Numbers direction = random_numbers(count, 2);
  const auto along = [&](long double step, Exact& moved, Exact& derivative) {
    moved.resize(count);
    for (std::size_t i = 0; i < count; ++i) moved[i] = margins[i] + step * direction[i];
    const long double value = exact_loss(fixture.rows, moved, derivative);
    long double slope = 0;
    for (std::size_t i = 0; i < count; ++i) slope += derivative[i] * direction[i];
    return std::pair(value, slope);
  };
  Exact moved;
  Exact derivative;
  const long double curvature =
      (along(0.50001L, moved, derivative).second - along(0.49999L, moved, derivative).second) / 2e-5L;
  const auto [value, slope] = along(0.5, moved, derivative);

  Vector moved_on_device = fixture.backend->allocate(count);
  Vector derivative_on_device = fixture.backend->allocate(count);
  const LossSums sums = fixture.backend->loss(
      {fixture.upload(margins), derivative_on_device, fixture.upload(direction), 0.5, moved_on_device});
  CHECK(worst_error({sums.value, sums.slope}, {value, slope}) < 1e-15 * (4 + reach));
  CHECK(worst_error({sums.curvature}, {curvature}) < 1e-9);
  CHECK(worst_error(fixture.download(moved_on_device), moved) < 3e-16);
  CHECK(worst_error(fixture.download(derivative_on_device), derivative) < 1e-16 * (4 + reach));
  CHECK(fixture.backend->loss({moved_on_device, derivative_on_device}).value == sums.value);
}

}  // namespace sparsefit::test
