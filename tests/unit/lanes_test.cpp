#include <catch2/catch.hpp>
#include <mutex>

#include "analysis/lanes/lane_engine.hpp"
#include "support/fixtures.hpp"

namespace sparsefit::test {
namespace {

/// Row i is in fold i % count.
FoldList dealt_folds(const Dataset& data, std::size_t count) {
  return {count, [&data, count](std::size_t index) {
            Fold fold{Buffer<double>(data.matrix.rows), {}};
            for (std::size_t row = 0; row < data.matrix.rows; ++row) {
              fold.weights[row] = row % count == index ? 0 : data.weight(row);
              if (row % count == index) fold.scored.push_back(row);
            }
            return fold;
          }};
}

std::vector<PenaltyOptions> falling_penalties(double l1_ratio, std::size_t count) {
  std::vector<PenaltyOptions> penalties;
  penalties.reserve(count);
  for (std::size_t at = 0; at < count; ++at)
    penalties.push_back(
        {.c = 0.01 * std::pow(100, static_cast<double>(at) / static_cast<double>(count)), .l1_ratio = l1_ratio});
  return penalties;
}

struct SeenFit {
  int visits = 0;
  std::int64_t iterations = 0;
  Numbers margins;
};

/// Points × folds. The last penalty comes in a call of its own. A model must give its fit's margins.
std::vector<SeenFit> fits_along(const PathJob& job, std::span<const PenaltyOptions> penalties) {
  std::vector<SeenFit> fits(penalties.size() * job.folds.count);
  std::mutex mutex;
  double disagreement = 0;
  const auto visit = [&](const FoldFit& fit) {
    const std::scoped_lock lock(mutex);
    const Fold fold = job.folds.make(fit.fold);
    const Model model = fit.model();
    SeenFit& seen = fits[fit.point * job.folds.count + fit.fold];
    seen = {seen.visits + 1, fit.iterations, Numbers(fold.scored.size() * model.outputs())};
    fit.margins(seen.margins);
    for (std::size_t at = 0; at < fold.scored.size(); ++at) {
      const std::span own(&seen.margins[at * model.outputs()], model.outputs());
      Numbers expected = model.intercept;
      for (std::size_t k = 0; k < own.size(); ++k) {
        expected[k] += job.data.offset(fold.scored[at]);
        job.data.matrix.for_each_in_row(fold.scored[at],
                                        [&](std::uint32_t j, double x) { expected[k] += x * model.weight(j, k); });
      }
      // Softmax ignores a common shift.
      for (std::size_t k = own.size(); k-- > 0 && own.size() > 1;) {
        own[k] -= own[0];
        expected[k] -= expected[0];
      }
      for (std::size_t k = 0; k < own.size(); ++k) disagreement = larger(disagreement, std::fabs(own[k] - expected[k]));
    }
  };
  job.context.threads.run([&] {
    const auto engine = make_engine(job, penalties);
    engine->follow(penalties.first(penalties.size() - 1), visit);
    engine->follow(penalties.last(1), visit);
  });
  CHECK(disagreement < 1e-4);
  return fits;
}

PathJob lane_job(const Dataset& data, const FitOptions& options, std::size_t folds, std::size_t threads = 2) {
  return {{ThreadPool(threads)}, data, options, dealt_folds(data, folds), true, true, EngineId::lanes};
}

/// The root mean square difference from the margins of converged fits, at the worst point.
double distance_from_converged(PathJob job, std::span<const PenaltyOptions> penalties) {
  job.options.tol = 1e-8;
  const std::vector<SeenFit> found = fits_along(job, penalties);
  job.engine = EngineId::fitters;
  const std::vector<SeenFit> exact = fits_along(job, penalties);
  CHECK(std::ranges::all_of(found, [](const SeenFit& fit) { return fit.visits == 1; }));
  Numbers squares(penalties.size());
  for (std::size_t at = 0; at < found.size(); ++at) {
    for (std::size_t i = 0; i < found[at].margins.size(); ++i)
      squares[at / job.folds.count] += std::pow(found[at].margins[i] - exact[at].margins[i], 2);
  }
  return std::sqrt(std::ranges::max(squares) / static_cast<double>(job.data.matrix.rows));
}

}  // namespace

TEST_CASE("folds in lanes solve the problems that the options pose") {
  const auto [loss, classes] = GENERATE(table<Loss, std::size_t>(
      {{Squared(), 0}, {Logistic(), 2}, {Logistic(), 3}, {Tweedie(), 0}, {NegativeBinomial{2}, 0}}));
  const double l1_ratio = GENERATE(0.0, 0.7);
  const int variant = GENERATE(0, 1, 2);
  Dataset data = random_dataset({.rows = 150,
                                 .columns = 20,
                                 .row_length = 8,
                                 .classes = classes,
                                 .has_positive_labels = traits_of(loss).has_log_link});
  const Numbers offsets = random_numbers(150, 5);
  FitOptions options{.loss = loss, .intercept = variant != 0, .standardize = variant == 1};
  if (variant == 2) {
    options.rules = {.factors = {{0, 0}, {3, 4}}, .standardized = {1, 5}};
    options.balances_classes = classes > 0;
    data.has_offsets = classes < 3;
    if (data.has_offsets) data.offsets = offsets;
  }
  CAPTURE(loss.index(), classes, l1_ratio, variant);
  const double distance = distance_from_converged(lane_job(data, options, 3), falling_penalties(l1_ratio, 7));
  CHECK(distance < 0.01);
  CHECK(distance > 0);  // they were not handed over
}

TEST_CASE("lanes take any number of folds") {
  const Dataset data = random_dataset({.rows = 80, .columns = 10, .row_length = 6, .classes = 0});
  const std::size_t folds = GENERATE(2U, 16U, 17U, 40U);
  CHECK(distance_from_converged(lane_job(data, {.loss = Squared()}, folds), falling_penalties(1, 4)) < 0.01);
}

TEST_CASE("what lanes cannot settle goes to the general fitter") {
  const Dataset data = random_dataset({.rows = 80, .columns = 10, .row_length = 6, .classes = 0});
  // A path that began as a lasso or a ridge cannot turn into the other.
  const double first = GENERATE(0.0, 1.0);
  std::vector<PenaltyOptions> penalties = falling_penalties(first, 3);
  penalties.back().l1_ratio = 1 - first;
  CHECK(distance_from_converged(lane_job(data, {.loss = Squared()}, 4), penalties) < 0.01);
}

TEST_CASE("the bytes of lanes do not depend on the threads") {
  const Dataset data = random_dataset({.rows = 3000, .columns = 300, .row_length = 60});
  const auto penalties = falling_penalties(GENERATE(0.0, 1.0), 20);
  const auto margins_with = [&](std::size_t threads) {
    Numbers all(penalties.size() * data.matrix.rows);
    const PathJob job = lane_job(data, {}, 10, threads);
    job.context.threads.run([&] {
      make_engine(job, penalties)->follow(penalties, [&](const FoldFit& fit) {
        fit.margins(std::span(all).subspan((fit.point * 10 + fit.fold) * 300, 300));
      });
    });
    return all;
  };
  CHECK((margins_with(1) == margins_with(3)));
}

TEST_CASE("a signal ends the lanes, and no unfinished fit is visited") {
  const Dataset data = random_dataset({.rows = 200, .columns = 30, .row_length = 10});
  const auto penalties = falling_penalties(GENERATE(0.0, 1.0), 12);
  PathJob job = lane_job(data, {}, 10, 1);
  std::size_t visits = 0;
  job.context.cancelled = [&] { return visits >= 20; };
  job.context.threads.run([&] { make_engine(job, penalties)->follow(penalties, [&](const FoldFit&) { ++visits; }); });
  CHECK(visits == 20);
}

TEST_CASE("lanes take only what they can do") {
  const PathFacts usual{.rows = 4000,
                        .features = 1e5,
                        .nonzeros = 4e5,
                        .folds = 10,
                        .points = 100,
                        .spare_bytes = 1e10,
                        .has_l1 = true,
                        .is_loose = true,
                        .is_plain = true};
  CHECK(choose_engine(usual, {}) == EngineId::lanes);
  CHECK(choose_engine(usual, {.loss = Poisson()}) == EngineId::lanes);
  CHECK(choose_engine(usual, {.loss = Huber(1)}) == EngineId::fitters);
  CHECK(choose_engine(usual, {.rules = {.nonnegative = true}}) == EngineId::fitters);
  for (const auto change :
       {+[](PathFacts& facts) { facts.is_loose = false; }, +[](PathFacts& facts) { facts.is_plain = false; },
        +[](PathFacts& facts) { facts.spare_bytes = 1e7; }}) {
    PathFacts facts = usual;
    change(facts);
    CHECK(choose_engine(facts, {}) == EngineId::fitters);
  }
}

}  // namespace sparsefit::test
