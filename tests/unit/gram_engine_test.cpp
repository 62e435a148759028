#include "analysis/paths/engine_choice.hpp"
#include "analysis/search/fold_scores.hpp"
#include "analysis/targets/target_fits.hpp"
#include "api/arrays/borrowed_data.hpp"
#include "fit/fitter/trainer.hpp"
#include "linalg/tridiagonal.hpp"
#include "support/catch.hpp"
#include "support/fixtures.hpp"
#include "support/threads.hpp"

namespace sparsefit::test {
namespace {

enum class Oddity : std::uint8_t {
  none,
  unscaled,
  large_means,
  dependent,
  weights_and_offsets,
  factors,
  no_intercept,
  // A fold's sums cannot tell these, so it is left to a fitter.
  constant_in_a_fold,
  wild_value,
};

/// Correlated numbers, and a last column that only the first row has.
struct OddTable {
  OddTable(std::size_t rows, std::size_t columns, Oddity oddity) : labels(random_numbers(rows, 2)) {
    const Numbers noise = random_numbers(rows * columns, 1);
    matrix.columns = columns;
    matrix.type = ValueType::doubles;
    for (std::size_t row = 0; row < rows; ++row) {
      Numbers cells(columns - (row == 0 ? 0 : 1));
      for (std::size_t j = 0; j < cells.size(); ++j) cells[j] = noise[row * columns + j] + noise[row * columns];
      labels[row] += cells[0] - 2 * cells[1] + cells[2] + cells[4] / 2 + (oddity == Oddity::large_means ? 1e7 : 3);
      for (std::size_t j = 0; j < 5 && oddity == Oddity::unscaled; ++j)
        cells[j] *= std::pow(30, static_cast<double>(j) - 2);
      for (std::size_t j = 0; j < 5 && oddity == Oddity::large_means; ++j) cells[j] += std::pow(100, j);
      if (oddity == Oddity::dependent) std::tie(cells[3], cells[5]) = std::pair(cells[0] - cells[1], 7);
      if (oddity == Oddity::constant_in_a_fold) cells[3] = row == 1 ? 0.1 : 0.3;
      if (oddity == Oddity::wild_value && row == 1) cells[3] = 1e9;
      for (std::uint32_t j = 0; j < cells.size(); ++j) matrix.indices.push_back(j);
      matrix.doubles.append(cells);
      matrix.offsets.push_back(matrix.indices.size());
      if (oddity != Oddity::weights_and_offsets) continue;
      weights.push_back(static_cast<double>(row % 7) / 3);
      offsets.push_back(static_cast<double>(row % 3));
    }
    data = borrow({matrix.view(), labels, weights, offsets}, false);
    options.intercept = oddity != Oddity::no_intercept;
    if (oddity == Oddity::factors) options.rules.factors = {{0, 0}, {1, 5}, {2, 0.1}};
  }

  /// Row i is scored by fold i % 4. Further folds overlap those, and count some rows twice.
  [[nodiscard]] FoldList folds(std::size_t count) const {
    return {count, [this](std::size_t index) {
              Fold fold;
              for (std::size_t row = 0; row < labels.size(); ++row) {
                const bool is_scored = index < 4 ? row % 4 == index : row % index == 0;
                if (is_scored) fold.scored.push_back(row);
                fold.weights.push_back(is_scored ? 0 : data.weight(row) * (index >= 4 && row % 2 == 0 ? 2 : 1));
              }
              return fold;
            }};
  }

  SparseMatrix matrix;
  Numbers labels, weights, offsets;
  Dataset data;
  FitOptions options{.loss = Squared()};
};

std::vector<PenaltyOptions> weakening(double l1_ratio) {
  std::vector<PenaltyOptions> penalties(12);
  for (int at = 0; at < 12; ++at) penalties[at] = {1e-3 * std::pow(2.3, at), l1_ratio};
  return penalties;
}

struct Followed {
  Numbers scores, first_weights;  ///< per point and fold
  std::size_t own_losses = 0;     ///< the fits whose loss came from a Gram matrix
  Status status = Status::converged;
};

/// The last two points come in a call of their own.
Followed follow(PathJob job, double l1_ratio, const char* metric = "rmse") {
  const auto penalties = weakening(l1_ratio);
  job.may_grow = true;
  Followed found{{}, Numbers(penalties.size() * job.folds.count)};
  std::atomic<std::size_t> own_losses = 0;
  FoldScorer scorer(job, metric);
  for (const auto part : {std::span(penalties).first(10), std::span(penalties).subspan(10)}) {
    const auto points = scorer.follow(part, [&](const FoldFit& fit, const HeldOutRows& /*rows*/) {
      own_losses += fit.loss ? 1 : 0;
      found.first_weights[fit.point * job.folds.count + fit.fold] = fit.model().weight(2);
    });
    for (const PathPoint& point : points) {
      found.scores.insert(found.scores.end(), point.scores.begin(), point.scores.end());
      found.status = std::max(found.status, point.status);
    }
  }
  found.own_losses = own_losses;
  return found;
}

Followed follow_to_the_end(const OddTable& table, std::size_t folds, double l1_ratio, const char* metric) {
  FitOptions options = table.options;
  options.tol = 1e-13;
  return follow({{}, table.data, options, table.folds(folds), false, true, EngineId::fitters}, l1_ratio, metric);
}

double difference(const Numbers& actual, const Numbers& expected) {
  return worst_error(actual, {expected.begin(), expected.end()});
}

}  // namespace

TEST_CASE("a tridiagonal form solves every shift of its matrix") {
  const std::size_t size = GENERATE(1U, 2U, 3U, 21U);
  const Numbers cells = random_numbers(2 * size, 1);
  const auto entry = [&](std::size_t i, std::size_t j) {
    return cells[i] * cells[j] + cells[size + i] * cells[size + j];
  };
  SymmetricMatrix matrix(size);
  for (std::size_t at = 0; at < size * size; ++at) matrix[at / size][at % size] = entry(at / size, at % size);
  const Tridiagonal form(std::move(matrix));
  const Numbers goal = random_numbers(size, 2);
  for (const double shift : {1e-3, 50.0}) {
    Numbers x = goal;
    form.solve(shift, x.data());
    Numbers product(size);
    for (std::size_t at = 0; at < size * size; ++at)
      product[at / size] += (entry(at / size, at % size) + (at / size == at % size ? shift : 0)) * x[at % size];
    CHECK(difference(product, goal) < 1e-10);
  }
}

TEST_CASE("the Gram engine scores as converged folds do") {
  const int oddity = GENERATE(0, 1, 2, 3, 4, 5, 6, 7, 8);
  const double ratio = GENERATE(0.0, 0.5, 1.0);
  const char* metric = GENERATE("rmse", "mae");
  OddTable table(120, 9, static_cast<Oddity>(oddity));
  table.options.standardize = GENERATE(false, true);
  CAPTURE(oddity, ratio, metric, table.options.standardize);
  const Followed exact = follow_to_the_end(table, 6, ratio, metric);
  PathJob job{{}, table.data, table.options, table.folds(6), true, true, EngineId::gram};
  const Followed loose = follow(job, ratio, metric);
  CHECK(difference(loose.scores, exact.scores) < 5e-4);
  if (static_cast<Oddity>(oddity) < Oddity::constant_in_a_fold) CHECK(loose.own_losses == exact.scores.size());
  job.is_loose = false;
  job.options.tol = 1e-10;
  const Followed bound = follow(job, ratio, metric);
  CHECK(difference(bound.scores, exact.scores) < 1e-5);
  CHECK(difference(bound.first_weights, exact.first_weights) < 1e-4);
}

TEST_CASE("the row space scores as converged folds do") {
  const int oddity = GENERATE(0, 1, 2, 3, 4, 5, 6, 7, 8);
  OddTable table(40, 700, static_cast<Oddity>(oddity));
  table.options.standardize = GENERATE(false, true);
  CAPTURE(oddity, table.options.standardize);
  const Followed exact = follow_to_the_end(table, 6, 0, "rmse");
  table.options.tol = 1e-10;
  // With no iterations, only the row space itself can converge. It takes no feature without a penalty.
  if (static_cast<Oddity>(oddity) != Oddity::factors && static_cast<Oddity>(oddity) != Oddity::wild_value)
    table.options.max_iterations = 0;
  const Followed found = follow({{}, table.data, table.options, table.folds(6), false, true, EngineId::row_space}, 0);
  CHECK(found.status == Status::converged);
  CHECK(difference(found.scores, exact.scores) < 1e-4);
  CHECK(difference(found.first_weights, exact.first_weights) < 1e-4);
}

TEST_CASE("more folds than cells read their own rows") {
  const OddTable table(80, 7, Oddity::weights_and_offsets);
  const Followed found = follow({{}, table.data, table.options, table.folds(37), true, true, EngineId::gram}, 1);
  Numbers exact = follow_to_the_end(table, 37, 1, "rmse").scores;
  Numbers scores = found.scores;
  // Some folds score only rows without a weight.
  REQUIRE(std::erase_if(scores, [](double score) { return std::isnan(score); }) ==
          std::erase_if(exact, [](double score) { return std::isnan(score); }));
  CHECK(difference(scores, exact) < 5e-4);
}

TEST_CASE("the engines for least squares give the same bits on any threads") {
  const EngineId engine = GENERATE(EngineId::gram, EngineId::row_space);
  const OddTable table(engine == EngineId::gram ? 6000 : 100, engine == EngineId::gram ? 40 : 2000, Oddity::unscaled);
  std::vector<Followed> found;
  for (const std::size_t threads : {1U, 5U}) {
    const Context context{pool_of(threads)};
    context.threads.run([&] {
      found.push_back(follow({context, table.data, table.options, table.folds(5), true, true, engine},
                             engine == EngineId::gram ? 0.5 : 0));
    });
  }
  CHECK(found[0].scores == found[1].scores);
  CHECK(found[0].first_weights == found[1].first_weights);
}

TEST_CASE("the shape of the data and the memory choose the engine for least squares") {
  const FitOptions squared{.loss = Squared()};
  PathFacts tall{.rows = 6e4,
                 .features = 80,
                 .nonzeros = 48e5,
                 .folds = 5,
                 .points = 100,
                 .spare_bytes = 1e9,
                 .has_l2 = true,
                 .is_plain = true};
  PathFacts wide = tall;
  std::swap(wide.rows, wide.features);
  CHECK(choose_engine(tall, squared) == EngineId::gram);
  CHECK(choose_engine(wide, squared) == EngineId::row_space);
  CHECK(choose_engine(tall, {}) == EngineId::fitters);
  CHECK(choose_engine(tall, {.loss = Squared(), .rules = {.nonnegative = true}}) == EngineId::fitters);
  tall.spare_bytes = 1e5;
  CHECK(choose_engine(tall, squared) == EngineId::fitters);
}

TEST_CASE("targets that share a Gram matrix get the fits that they would have alone") {
  const int oddity = GENERATE(0, 1, 2, 3, 4, 5, 6);
  const bool has_own_penalties = GENERATE(false, true);
  const double ratio = GENERATE(0.0, 0.7);
  CAPTURE(oddity, has_own_penalties, ratio);
  OddTable table(300, 9, static_cast<Oddity>(oddity));
  const auto penalties = has_own_penalties ? weakening(ratio) : std::vector<PenaltyOptions>(12, {0.5, ratio});
  // The last targets have a large mean, and are constant.
  const auto label = [&](std::size_t row, std::size_t k) {
    return k == 11 ? 2 : table.labels[row] + std::sin(static_cast<double>(k * row)) + (k == 10 ? 1e6 : 0);
  };
  Numbers labels;
  for (std::size_t at = 0; at < std::size_t{300} * 12; ++at) labels.push_back(label(at / 12, at % 12));
  const std::vector<Fit> fits = fit_targets({}, table.data, table.options, {penalties, labels});
  CHECK(fits[0].passes == 0);
  for (std::size_t k = 0; k < fits.size(); ++k) {
    Numbers own;
    for (std::size_t row = 0; row < 300; ++row) own.push_back(label(row, k));
    Dataset data = table.data;
    data.labels = own;
    FitOptions options = table.options;
    options.penalty = penalties[k];
    options.tol = 1e-12;
    const auto trainer = make_trainer({}, data, options);
    const Fit best = trainer->fit(options, {.start = &fits[k].model});
    CAPTURE(k);
    CHECK(fits[k].status == Status::converged);
    CHECK(std::fabs(fits[k].objective - best.history[0].objective) <= 1e-7 * best.objective + 1e-20);
    CHECK(best.history[0].objective - best.objective <= (fits[k].gap + 1e-12) * best.objective + 1e-20);
  }
}

}  // namespace sparsefit::test
