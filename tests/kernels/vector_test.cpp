#include <cfloat>
#include <cmath>

#include "support/catch.hpp"
#include "support/fixtures.hpp"

namespace sparsefit::test {

TEST_CASE("dots, combinations and column sums match the reference on awkward sizes") {
  const std::size_t size = GENERATE(1U, 3U, 8U, 33U, 255U, 257U, 1025U, 4097U, 16'384U, 16'385U, 140'001U);
  if (size > 5000 && !device_is_fast()) return;
  CAPTURE(size);
  const Fixture fixture({4, 2, 1});
  Backend& backend = *fixture.backend;
  const Numbers a = random_numbers(size, 1);
  const Numbers b = random_numbers(size, 2);
  const Numbers table = random_numbers(5 * size, 3);
  Exact dots(2);
  Exact combination(size);
  Exact sums(5);
  Exact weighted_sums(5);
  for (std::size_t i = 0; i < size; ++i) {
    dots[0] += a[i] * b[i];
    dots[1] += b[i] * b[i];
    combination[i] = 0.3L * a[i] - 2.0L * b[i];
    for (std::size_t k = 0; k < 5; ++k) {
      sums[k] += table[5 * i + k];
      weighted_sums[k] += a[i] * table[5 * i + k];
    }
  }

  Vector left = fixture.upload(a);
  const Vector right = fixture.upload(b);
  Numbers results(2);
  backend.dots(std::array{DotPair{left, right}, DotPair{right, right}}, results);
  CHECK(worst_error(results, dots) < 3e-16);

  Vector totals = backend.allocate(5);
  backend.column_sums({}, fixture.upload(table), totals);
  CHECK(worst_error(fixture.download(totals), sums) < 3e-16);
  backend.column_sums(left, fixture.upload(table), totals);
  CHECK(worst_error(fixture.download(totals), weighted_sums) < 3e-16);

  backend.assign(left, {{0.3, left}, {-2, right}});
  CHECK(worst_error(fixture.download(left), combination) < 3e-16);
  backend.assign(left, {});
  CHECK(fixture.download(left) == Numbers(size, 0));
}

TEST_CASE("a dot keeps terms that a plain sum would lose") {
  const Fixture fixture({4, 2, 1});
  for (const std::size_t size : {3U, 700U, 2500U}) {
    Numbers terms(size, 1);
    terms[0] = 0x1p53;
    terms.back() = size % 2 == 0 ? 2 : 1;
    const double expected = 0x1p53 + static_cast<double>(size - size % 2);
    CHECK(fixture.backend->dot(fixture.upload(terms), fixture.upload(Numbers(size, 1))) == expected);
  }
}

TEST_CASE("an operation's sums and maximum cover every feature and output") {
  const std::size_t features = GENERATE(1U, 254U, 255U, 256U, 1100U, 70'000U);
  const std::size_t outputs = GENERATE(1U, 3U);
  if (features > 5000 && !device_is_fast()) return;
  CAPTURE(features, outputs);
  const Fixture fixture({4, 2, 1});
  const Numbers u = random_numbers((features + 1) * outputs, 1);
  const Numbers gradient = random_numbers(u.size(), 2);
  Numbers l1 = random_numbers(features + 1, 3);
  for (double& factor : l1) factor += 2;
  l1.back() = 0;  // the intercept has no penalty
  Exact expected(2);
  for (std::size_t i = 0; i < features * outputs; ++i) {
    expected[0] += l1[i / outputs] * (std::fabs(u[i]) + 0.5L * u[i] * u[i]) + gradient[i] * u[i];
    expected[1] = std::max<long double>(expected[1], std::fabs(gradient[i]) / l1[i / outputs]);
  }
  const Vector factors = fixture.upload(l1);
  const Vector ones = fixture.upload(Numbers(features + 1, 1));
  const CoordinateFacts facts{features, outputs, ones.data(), ones.data(), factors.data(), factors.data()};
  const OperationSums sums =
      fixture.backend->run(PenaltyGap{{facts}, fixture.upload(u).data(), fixture.upload(gradient).data(), 0, 0});
  CHECK(worst_error({sums[PenaltyGap::l1_first], sums[PenaltyGap::l1_first_excess]}, expected) < 4 * DBL_EPSILON);
}

}  // namespace sparsefit::test
