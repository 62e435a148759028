#include "data/fields.hpp"
#include "design/design.hpp"
#include "support/catch.hpp"
#include "support/fixtures.hpp"

namespace sparsefit::test {
namespace {

void check_products(const Fixture& fixture) {
  const TrainingRows& rows = fixture.rows;
  const Numbers row_values = random_numbers(rows.margin_count(), 1);
  Numbers gradient(rows.parameter_count());
  fixture.backend->backward(row_values, gradient);
  CHECK(worst_error(gradient, exact_backward(rows, row_values)) < 2e-13);
  const Numbers weights = random_numbers(rows.parameter_count(), 2);
  Numbers margins(rows.margin_count());
  fixture.backend->forward(weights, Product::margins, margins);
  CHECK(worst_error(margins, exact_forward(rows, weights, Product::margins)) < 2e-13);
}

}  // namespace

TEST_CASE("a well-filled matrix gets a dense copy, with the same products") {
  const std::size_t classes = GENERATE(0U, 2U, 3U, 5U, 13U);
  const Fixture fixture({GENERATE(13U, 601U), GENERATE(33U, 290U), 900, ValueType::doubles, classes});
  check_products(fixture);
  CHECK(fixture.rows.matrix.copied_bytes() == sizeof(double) * fixture.data.total_rows * fixture.problem.features());
}

TEST_CASE("after many backward products, a wide matrix is transposed, with the same products") {
  const ValueType type = GENERATE(ValueType::ones, ValueType::floats, ValueType::doubles);
  const Fixture fixture({3000, 40'000, 80, type, GENERATE(2U, 3U)});
  check_products(fixture);
  CHECK(fixture.rows.matrix.copied_bytes() == 0);
  for (int product = 0; product < 20; ++product) check_products(fixture);
  const std::uint64_t copied = fixture.rows.matrix.copied_bytes();
  CHECK(copied == fixture.rows.matrix.transposed().bytes());
}

TEST_CASE("the copies that an earlier fit left change no bit of a product") {
  const Fixture fixture(GENERATE(Shape{3000, 40'000, 80}, Shape{601, 33, 900}));
  const auto first_products = [&] {
    const auto backend = make_backend(fixture.rows);
    Numbers margins(fixture.rows.margin_count());
    Numbers gradient(fixture.rows.parameter_count());
    backend->forward(random_numbers(gradient.size(), 1), Product::margins, margins);
    backend->backward(margins, gradient);
    return gradient;
  };
  const Numbers before = first_products();
  CHECK(fixture.rows.matrix.transposed().rows == fixture.problem.features());
  CHECK(first_products() == before);
}

TEST_CASE("no copy is made without room for it") {
  Dataset data = random_dataset({100, 40, 200});
  data.matrix.allow_copies(1e9, data.features.counts);
  CHECK(data.matrix.suits_dense());
  CHECK(data.matrix.has_room_to_transpose());
  data.matrix.allow_copies(sizeof(double) * 100 * 40, data.features.counts);
  CHECK(data.matrix.suits_dense());
  CHECK(!data.matrix.has_room_to_transpose());
  data.matrix.allow_copies(1000, data.features.counts);
  CHECK(!data.matrix.suits_dense());
  CHECK(data.matrix.float_bargain().saving == 0);
}

TEST_CASE("one-hot fields are found, the smallest first") {
  const Dataset data = random_dataset({2000, 40 + 3 + 7, 3, ValueType::ones, 2, {40, 3, 7}});
  CHECK(may_have_fields(data.matrix, data.features));
  const std::vector<Field> fields = find_fields(data.matrix, data.features);
  REQUIRE(fields.size() == 3);
  CHECK(fields[0].columns == std::vector<std::uint32_t>{40, 41, 42});
  CHECK(fields[1].columns.size() == 7);
  CHECK(fields[2].columns.size() == 40);
  CHECK(fields[2].entries == 2000);
}

TEST_CASE("rows of uneven length are not searched for fields") {
  const Dataset data = random_dataset({2000, 500, 10});
  CHECK(!may_have_fields(data.matrix, data.features));
}

}  // namespace sparsefit::test
