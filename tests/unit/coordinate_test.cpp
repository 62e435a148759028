#include <deque>

#include "solvers/coordinate/sweeps/block_step.hpp"
#include "solvers/coordinate/sweeps/momentum_sweeps.hpp"
#include "solvers/coordinate/working_set.hpp"
#include "support/catch.hpp"
#include "support/fixtures.hpp"

namespace sparsefit::test {
namespace {

constexpr std::size_t kRows = 80;

/// A lasso model on columns that are one common column plus this much of their own, so that plain sweeps crawl.
struct Collinear {
  Collinear(std::size_t columns, double own_share) {
    const Numbers common = random_numbers(kRows, 1);
    for (std::uint32_t row = 0; row < kRows; ++row) row_numbers.push_back(row);
    rows = {SparseView{.rows = kRows}, Squared(), 1, targets, weights};
    for (std::size_t j = 0; j < columns; ++j) {
      const Numbers own = random_numbers(kRows, static_cast<unsigned>(j + 2));
      auto& column = values.emplace_back();
      for (std::size_t row = 0; row < kRows; ++row)
        column.push_back(static_cast<float>(common[row] + own_share * own[row]));
      coordinates.push_back(
          {j, {row_numbers.data(), column.data(), kRows}, 0, 1, 1, 0.1 * own_share * own_share * own[0], 1e-9, 0});
    }
    for (Coordinate& coordinate : coordinates) all.push_back(&coordinate);
    model = make_one_output_model(rows, false);
    model->reset(weights, Numbers(1), coordinates);
    sweeper.emplace(*model, [] { return false; });
  }

  [[nodiscard]] double value() const { return model->penalised_value(all); }
  double after_plain_sweeps(int count) {
    for (; count > 0; --count) sweeper->sweep(all);
    return value();
  }

  Numbers targets = Numbers(kRows), weights = Numbers(kRows, 1.0 / kRows);
  TrainingRows rows;
  std::vector<std::uint32_t> row_numbers;
  std::deque<std::vector<float>> values;
  std::vector<Coordinate> coordinates;
  std::vector<Coordinate*> all;
  std::unique_ptr<CurvatureModel> model;
  std::optional<Sweeper> sweeper;
};

}  // namespace

TEST_CASE("a sweep gains what it says, and counts its entries") {
  Collinear lasso(5, 0.3);
  const double gain = lasso.sweeper->sweep(lasso.all);
  CHECK(gain > 0);
  CHECK(worst_error({lasso.value() / gain}, {-1}) < 1e-6);
  CHECK(lasso.sweeper->entries() == kRows * 5 * 2);
}

TEST_CASE("a block step goes straight to the minimum") {
  Collinear lasso(6, 0.01);
  for (Coordinate* at : lasso.all) at->gain = 1;
  take_block_step(*lasso.model, lasso.all, UINT64_MAX);
  const double reached = lasso.value();
  CHECK(reached < Collinear(6, 0.01).after_plain_sweeps(1000));
  CHECK(lasso.after_plain_sweeps(10) > reached * (1 + 1e-6));
}

TEST_CASE("momentum beats twice as many plain sweeps") {
  Collinear lasso(12, 0.05);
  MomentumSweeps().run(*lasso.sweeper, lasso.all, 0);
  CHECK(lasso.value() < Collinear(12, 0.05).after_plain_sweeps(80));
}

TEST_CASE("a block step takes the non-zero weights that gain most, within its budget") {
  Collinear lasso(4, 1);
  const Numbers gains{1, 5, 3, 9};
  for (std::size_t j = 0; j < 4; ++j) lasso.coordinates[j].gain = gains[j];
  lasso.coordinates[3].value = lasso.coordinates[3].start = 0;
  take_block_step(*lasso.model, lasso.all, kRows);  // two columns cost a little more
  for (std::size_t j = 0; j < 4; ++j)
    CHECK((lasso.coordinates[j].value != lasso.coordinates[j].start) == (j == 1 || j == 2));
}

TEST_CASE("the working set holds the non-zero weights and the worst violators") {
  constexpr std::size_t kFeatures = 3000;
  const Numbers l1(kFeatures, 10);
  Numbers parameters(kFeatures);
  Numbers gradient;
  for (std::size_t j = 0; j < kFeatures; ++j) gradient.push_back(static_cast<double>(j));
  parameters[3] = 1;
  const CoordinateFacts at{kFeatures, 1, nullptr, nullptr, l1.data(), nullptr};
  const WorkingSet some = choose_working_set(at, parameters.data(), gradient.data(), 1000);
  CHECK(!some.is_complete);
  REQUIRE(some.parameters.size() == 1001);
  CHECK(some.parameters[0] == 3);
  CHECK(some.parameters[1] == 2000);
  CHECK(choose_working_set(at, parameters.data(), gradient.data(), SIZE_MAX).parameters.size() == kFeatures - 10);
}

}  // namespace sparsefit::test
