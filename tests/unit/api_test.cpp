#include <unistd.h>

#include <filesystem>
#include <fstream>

#include "api/sparsefit.hpp"
#include "base/option_marks.hpp"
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

/// Claims in 60 rows, by town and with an exposure.
struct ClaimsFile {
  ClaimsFile() {
    std::ofstream file(path);
    file << "town,age,years,claims\n";
    for (int row = 0; row < 60; ++row)
      file << (row % 3 == 0 ? "Oslo," : "Rome,") << 20.5 + row % 17 << ',' << 1 + row % 4 << ',' << row % 3 * (row % 5)
           << '\n';
  }
  ~ClaimsFile() { std::filesystem::remove(path); }

  std::string path = std::filesystem::temp_directory_path() / ("sparsefit-claims-" + std::to_string(getpid()));
  DataOptions options{.table = {.target = "claims", .exposure_column = "years"}, .loss = Poisson()};
};

}  // namespace

TEST_CASE("the library reads a table, holds rows out, and updates its model") {
  const ClaimsFile file;
  TrainingData data = read_data({}, {file.path}, file.options);
  CHECK(traits_of(choose_loss({}, data).loss).name == "poisson");
  Training whole = fit({}, data, {.loss = Poisson(), .tol = 1e-12});
  const Numbers expected = predict({}, whole.model, {file.path});
  // With an intercept, a Poisson fit predicts the labels' sum.
  CHECK(worst_error({std::accumulate(expected.begin(), expected.end(), 0.0)}, {120}) < 1e-5);
  CHECK(evaluate({}, whole.model, {file.path}).rows == 60);

  hold_out({}, data, 0.25, Poisson());
  CHECK(fit({}, data, {.loss = Poisson()}).validation->rows == 15);
  const Search found = search({}, data, {.loss = Poisson()}, {{.folds = 1}, {}, {0.1, 10}});
  CHECK(found.trials.size() == 2);
  CHECK(worst_error({found.trials[found.chosen].score.value}, {*(*found.refit.validation)["deviance"].value}) < 1e-2);

  DataOptions update = file.options;
  update.prior = std::make_shared<const Model>(std::move(whole.model));
  const Training held = fit({}, read_data({}, {file.path}, update), {.loss = Poisson(), .penalty = {.l1 = 1e6}});
  CHECK(worst_error(predict({}, held.model, {file.path}), {expected.begin(), expected.end()}) < 1e-3);
}

TEST_CASE("the library refuses options that its files cannot obey") {
  const ClaimsFile file;
  const TrainingData data = read_data({}, {file.path}, file.options);
  CHECK_THROWS_AS(fit({}, data, {.loss = Tweedie(1.5)}), UsageError);  // it weighs by the exposure
  CHECK_THROWS_AS(search({}, data, {.loss = Poisson()}, {{}, {}, {}, 12, {}, "auc"}), UsageError);
  CHECK_THROWS_AS(search({}, data, {.loss = Poisson()}, {{}, {}, {}, 1}), UsageError);
  CHECK_THROWS_AS(search({}, data, {.loss = Poisson()}, {{.folds = 1}}), UsageError);
  CHECK_THROWS_AS(read_data({}, {}), UsageError);
  CHECK_THROWS_AS(read_data({}, {file.path}, {.table = {.target = "claims", .hash_bits = 31}}), UsageError);
  CHECK_THROWS_AS(read_data({}, {file.path}, {.table = {.target = "cost"}}), InputError);
  CHECK_THROWS_AS(predict({}, Model(), {file.path}), UsageError);
  const Context cancelled{.cancelled = [] { return true; }};
  CHECK(search(cancelled, data, {.loss = Poisson()}).refit.status == Status::interrupted);
}

TEST_CASE("a front end spells the marked options that it knows, and nothing else") {
  const auto spell = [](std::string_view key) { return key == "tol" ? "T" : ""; };
  CHECK(spell_options("›‹a ‹tol› --tol ‹x›‹tol›‹", spell) == "›‹a T --tol ‹x›T‹");
}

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
  CHECK(fit({}, {table.x(), table.labels}, {}, &best.model).iterations == 0);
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
