#include "api/sparsefit.hpp"
#include "support/catch.hpp"
#include "support/fixtures.hpp"

namespace sparsefit::test {
namespace {

/// y = 1 + 2 x₀ − x₂, with an empty column, an explicit zero and a row out of order.
struct Table {
  std::vector<std::uint64_t> offsets{0, 1, 3, 5, 5};
  std::vector<std::uint32_t> indices{0, 2, 0, 0, 2};
  Numbers values{1, 1, 2, 0, 3};
  Numbers labels{3, 4, -2, 1};

  [[nodiscard]] SparseView x() const {
    return {4, 3, offsets.data(), indices.data(), values.data(), ValueType::doubles};
  }
};

}  // namespace

TEST_CASE("the library fits and predicts on the caller's arrays") {
  const Table table;
  const Fit found = fit({}, {table.x(), table.labels}, {.loss = Squared(), .penalty = {.l2 = 0}});
  CHECK(found.status == Status::converged);
  CHECK(std::ranges::equal(found.model.features, std::array{0U, 2U}));
  Numbers predictions(4);
  predict({}, found.model, table.x(), predictions);
  CHECK(worst_error(predictions, {3, 4, -2, 1}) < 1e-14);
  CHECK_THROWS_AS(predict({}, found.model, table.x(), std::span(predictions).first(3)), UsageError);
}

TEST_CASE("every solver takes such arrays, and a start from the optimum stays there") {
  const Table table;
  const Fit best = fit({}, {table.x(), table.labels}, {.tol = 1e-12});
  CHECK(best.model.classes == std::vector<std::string>{"-2", "1", "3", "4"});
  Numbers chances(16);
  predict({}, best.model, table.x(), chances);
  CHECK(worst_error({chances[0] + chances[1] + chances[2] + chances[3]}, {1}) < 1e-15);
  for (const SolverId solver : {SolverId::gd, SolverId::prox, SolverId::lbfgs, SolverId::cd, SolverId::dual_cd})
    CHECK(worst_error({fit({}, {table.x(), table.labels}, {.solver = solver}).objective}, {best.objective}) < 1e-6);
  CHECK(fit({}, {table.x(), table.labels}, {}, &best.model).iterations == 1);
}

TEST_CASE("the library refuses bad arrays and options") {
  const auto refuses = [](const auto& spoil) {
    Table table;
    spoil(table);
    CHECK_THROWS_AS(fit({}, {table.x(), table.labels}), InputError);
  };
  refuses([](Table& table) { table.indices[0] = 3; });
  refuses([](Table& table) { table.indices[1] = 0; });
  refuses([](Table& table) { table.offsets[1] = 9; });
  refuses([](Table& table) { table.values[2] = NAN; });
  refuses([](Table& table) { table.labels[0] = INFINITY; });
  refuses([](Table& table) { table.labels.pop_back(); });
  const Table table;
  CHECK_THROWS_AS(fit({}, {table.x(), table.labels}, {.penalty = {.c = -1}}), UsageError);
  CHECK_THROWS_AS(fit({}, {table.x(), table.labels}, {.penalty = {.l1_ratio = 1}, .solver = SolverId::gd}), UsageError);
}

TEST_CASE("a cancelled fit returns its best model") {
  const Table table;
  const Fit found = fit({.cancelled = [] { return true; }}, {table.x(), table.labels});
  CHECK(found.status == Status::interrupted);
  CHECK(found.model.outputs() == 4);
}

}  // namespace sparsefit::test
