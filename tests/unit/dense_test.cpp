#include "solvers/coordinate/gram/dense_lasso.hpp"
#include "support/catch.hpp"
#include "support/fixtures.hpp"
#include "support/threads.hpp"

namespace sparsefit::test {
namespace {

template <class T>
SymmetricMatrix gram_of(const Numbers& values, std::size_t size) {
  const std::vector<T> panel(values.begin(), values.end());
  SymmetricMatrix sum(size);
  add_gram(Panel<T>{panel.data(), panel.size() / size, size}, 2, sum.triangle());
  sum.mirror();
  return sum;
}

Numbers entries_of(const SymmetricMatrix& matrix) {
  Numbers entries;
  for (std::size_t i = 0; i < matrix.size(); ++i) entries.insert(entries.end(), matrix[i], matrix[i] + matrix.size());
  return entries;
}

}  // namespace

TEST_CASE("the Gram product and the Cholesky solve are right at every size of tile, and on any threads") {
  const std::size_t size = GENERATE(1U, 7U, 24U, 49U, 131U);
  constexpr std::size_t kRows = 300;
  const Numbers values = random_numbers(kRows * size, 1);
  Exact expected(size * size);
  for (std::size_t at = 0; at < kRows * size * size; ++at) {
    const std::size_t first = at / (size * size) * size;
    expected[at % (size * size)] += 2.0L * values[first + at / size % size] * values[first + at % size];
  }
  const SymmetricMatrix gram = gram_of<double>(values, size);
  CHECK(worst_error(entries_of(gram), expected) < 1e-13);
  CHECK(worst_error(entries_of(gram_of<float>(values, size)), expected) < 1e-4);
  Numbers on_three;
  pool_of(3).run([&] { on_three = entries_of(gram_of<double>(values, size)); });
  CHECK(on_three == entries_of(gram));

  const Numbers solution = random_numbers(size, 2);
  Numbers right;
  for (std::size_t i = 0; i < size; ++i) right.push_back(dot(gram[i], solution.data(), size));
  CholeskyFactor(gram, 1e-16).solve(right.data());
  CHECK(worst_error(right, {solution.begin(), solution.end()}) < 1e-12);
}

TEST_CASE("the dense lasso meets its optimality conditions, with more columns than rows too") {
  constexpr std::size_t kSize = 60;
  const std::size_t rows = GENERATE(20U, 200U);
  const double l1 = GENERATE(1e-4, 0.1);
  Numbers values = random_numbers(rows * kSize, 1);
  for (std::size_t at = 0; at < values.size(); ++at)
    values[at] = at % kSize == 0 ? values[at] : values[at - 1] + 0.05 * values[at];
  DenseLasso problem{gram_of<double>(values, kSize)};
  const Numbers truth = random_numbers(kSize, 2);
  for (std::size_t i = 0; i < kSize; ++i) problem.add(-dot(problem.hessian[i], truth.data(), kSize), l1, 0);
  const Numbers found = solve_dense_lasso(problem, 1e-14, [] { return false; });
  CHECK(std::ranges::count(found, 0.0) >= static_cast<std::ptrdiff_t>(kSize - std::min(rows, kSize)));
  for (std::size_t i = 0; i < kSize; ++i) {
    const double slope = problem.gradient[i] + dot(problem.hessian[i], found.data(), kSize);
    CHECK(std::fabs(least_slope(found[i], slope, l1)) < 1e-3 * l1);
  }
}

}  // namespace sparsefit::test
