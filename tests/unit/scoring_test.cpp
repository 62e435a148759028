#include "analysis/scoring/scorer.hpp"
#include "analysis/search/folds.hpp"
#include "base/error.hpp"
#include "support/catch.hpp"
#include "support/fixtures.hpp"

namespace sparsefit::test {
namespace {

struct ScoredRow {
  double margin, target, weight;
};

Metrics score(const Loss& loss, const std::vector<ScoredRow>& rows) {
  Model shape;
  shape.loss = loss;
  shape.intercept = {0};
  if (traits_of(loss).is_classifier()) shape.classes = {"no", "yes"};
  Scorer scorer(shape);
  for (const ScoredRow& row : rows) scorer.add(&row.margin, row.target, row.weight);
  return scorer.finish("rows");
}

}  // namespace

TEST_CASE("class metrics count rows by weight, and ties by half") {
  const Metrics found = score(Logistic(), {{2, 1, 1}, {0, 1, 2}, {0, -1, 1}, {-1, -1, 4}, {9, -1, 0}});
  const long double log_loss = (std::log1p(std::exp(-2.0)) + 3 * std::log(2.0) + 4 * std::log1p(std::exp(-1.0))) / 8;
  CHECK(worst_error({*found["log_loss"].value, *found["accuracy"].value, *found["auc"].value},
                    {log_loss, 6.0 / 8, 14.0 / 15}) < 1e-15);
  CHECK(!score(Logistic(), {{1, 1, 1}})["auc"].value);
  CHECK_THROWS_AS(score(Logistic(), {{1, 1, 0}}), InputError);
}

TEST_CASE("regression metrics survive a large offset, and folds of one row pool to the same") {
  const std::vector<ScoredRow> rows{{1e9 + 1, 1e9, 1}, {1e9 + 2, 1e9 + 4, 1}, {1e9 + 2, 1e9 + 2, 2}};
  const Exact expected{std::sqrt(1.25), 0.75, 1 - 1.25 / 2};
  const Metrics whole = score(Squared(), rows);
  CHECK(worst_error({*whole["rmse"].value, *whole["mae"].value, *whole["r2"].value}, expected) < 1e-15);
  const std::vector folds{score(Squared(), {rows[0]}), score(Squared(), {rows[1]}), score(Squared(), {rows[2]})};
  CHECK(worst_error({pool_folds("rmse", folds).value, pool_folds("mae", folds).value, pool_folds("r2", folds).value},
                    expected) < 1e-15);
}

TEST_CASE("folds share each class's weighted rows evenly, and follow the seed") {
  const Dataset data = random_dataset({200, 40, 2, ValueType::doubles, 3});
  const auto assign = [&](std::size_t count, std::int64_t seed) {
    return make_folds(data, {.folds = count, .seed = seed}, Logistic(), Observer::silent()).of_row;
  };
  const auto folds = assign(4, 1);
  std::vector counts(3, std::vector<int>(4));
  for (std::size_t row = 0; row < 200; ++row)
    counts[data.label_set.index_of(data.labels[row])][folds[row]] += data.weight(row) > 0 ? 1 : 0;
  for (const auto& of_class : counts) CHECK(std::ranges::max(of_class) - std::ranges::min(of_class) <= 1);
  CHECK(std::ranges::equal(folds, assign(4, 1)));
  CHECK(!std::ranges::equal(folds, assign(4, 2)));
  CHECK_THROWS_AS(assign(201, 1), InputError);
}

}  // namespace sparsefit::test
