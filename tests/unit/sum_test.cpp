#include <cmath>
#include <random>

#include "linalg/vector_kernels.hpp"
#include "support/catch.hpp"
#include "support/threads.hpp"

namespace sparsefit {

TEST_CASE("small terms survive beside the largest exact integer") {
  CHECK(linalg::sum(std::vector<float>{0x1p24F, 1, 1}) == 0x1p24 + 2);
  CHECK(linalg::sum(std::vector<double>{0x1p53, 1, 1}) == 0x1p53 + 2);
  CHECK(linalg::sum(std::vector<double>{1, 1e100, 1, -1e100}) == 2);
}

TEST_CASE("ten million terms sum to the last place at any thread count") {
  // Whole numbers of 53 bits times small powers of two, so that a 128-bit integer holds the exact sum.
  std::mt19937_64 random(1);
  std::vector<double> terms(10'000'000);
  __int128_t exact = 0;
  for (double& term : terms) {
    const __int128_t whole = (static_cast<std::int64_t>(random()) >> 11) * (__int128_t{1} << random() % 30);
    exact += whole;
    term = static_cast<double>(whole);
  }
  for (const std::size_t threads : {1U, 2U, 7U}) {
    double sum = 0;
    pool_of(threads).run([&] { sum = linalg::sum(terms); });
    CHECK(sum == static_cast<double>(exact));
  }
}

}  // namespace sparsefit
