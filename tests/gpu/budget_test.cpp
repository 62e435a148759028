#include "backend/cuda/cuda_backend.hpp"
#include "fit/driver/fit.hpp"
#include "fit/plan/catalogue.hpp"
#include "fit/plan/device_memory.hpp"
#include "ptx/counters.hpp"
#include "support/catch.hpp"
#include "support/fixtures.hpp"

namespace sparsefit::test {
namespace {

/// What the runtime was asked to do between one iteration's end and the next.
class Meter final : public Observer {
 public:
  void fitting(std::string_view /*solver*/, const HistoryEntry& /*entry*/) override {
    const ptx::Counters now = ptx::counters();
    iterations.push_back({now.launches - last_.launches, now.allocations - last_.allocations,
                          now.uploads - last_.uploads, now.uploaded_bytes - last_.uploaded_bytes,
                          now.waits - last_.waits});
    last_ = now;
  }

  std::vector<ptx::Counters> iterations;

 private:
  ptx::Counters last_ = ptx::counters();
};

/// The iterations after the first, which also builds the solver, up to the final report.
std::vector<ptx::Counters> measure(FitOptions options, std::int64_t iterations) {
  options.max_iterations = options.adam.epochs = iterations;
  options.tol = 0;
  options.penalty.c = 1000;
  const Fixture fixture({120, 60, 5}, options);
  Meter meter;
  const Problem watched({.observer = meter}, fixture.data, fixture.options);
  const FitResult result = run_plan(
      {watched, fixture.options}, plan_for(watched, fixture.options, *options.solver, Device::cuda), *fixture.backend);
  REQUIRE(result.iterations == iterations);
  return {meter.iterations.begin() + 2, meter.iterations.end() - 1};
}

}  // namespace

TEST_CASE("an iteration allocates and uploads nothing") {
  for (const SolverKind& kind : solver_kinds()) {
    if (kind.cpu_only || kind.id == SolverId::adam) continue;
    CAPTURE(name_of(kind.id));
    FitOptions options;
    options.solver = kind.id;
    for (const ptx::Counters& iteration : measure(options, 4)) {
      CHECK(iteration.allocations == 0);
      CHECK(iteration.uploaded_bytes <= (kind.id == SolverId::newton ? 61 * sizeof(double) : 0));  // a dense step
    }
  }
}

TEST_CASE("an L-BFGS iteration waits and launches only a few times, however long its history") {
  FitOptions options;
  options.solver = SolverId::lbfgs;
  for (const ptx::Counters& iteration : measure(options, 25)) {
    CHECK(iteration.waits <= 6);
    CHECK(iteration.launches <= 32);
  }
}

TEST_CASE("the estimate of a fit's memory is never under its peak, and at most a fifth over") {
  using enum SolverId;
  struct Case {
    Shape shape;
    FitOptions options;
  };
  const Shape wide{200, 2500, 15};
  const Shape classes{250, 700, 10, ValueType::ones, 3};
  const Shape dense{900, 16, 40, ValueType::floats, 0};
  const AdamOptions batches{.epochs = 1, .batch_size = 20};
  const std::vector<Case> cases{
      {wide, {.solver = gd}},
      {wide, {.penalty = {.l1_ratio = 0.5}, .solver = prox}},
      {wide, {.penalty = {.l1_ratio = 1}, .rules = {.nonnegative = true}, .solver = lbfgs}},
      {wide, {.rules = {.factors = {{3, 0}}}, .solver = newton}},
      {wide, {.solver = adam, .adam = batches}},
      {classes, {.solver = lbfgs}},
      {classes, {.solver = newton}},
      {classes, {.solver = adam, .adam = batches}},
      {dense, {.solver = newton}},
      {dense, {.penalty = {.l2 = 0}, .solver = lbfgs}},
      {dense, {.solver = adam, .adam = batches}},
  };
  for (auto [shape, options] : cases) {
    CAPTURE(shape.columns, name_of(*options.solver));
    options.max_iterations = 2;
    if (shape.classes == 0) options.loss = Squared();
    const Dataset data = random_dataset(shape);
    const Problem problem({}, data, options);
    const Plan plan = plan_for(problem, options, *options.solver, Device::cuda);
    const std::uint64_t estimate = device_bytes_needed(problem, options, plan);
    ptx::counters().peak_bytes = 0;
    run_plan({problem, options}, plan, *make_cuda_backend(problem.rows()));
    const std::uint64_t peak = ptx::counters().peak_bytes;
    CHECK(estimate >= peak);
    CHECK(estimate <= peak + peak / 5);
  }
}

TEST_CASE("a failed call leaves no error for the next") {
  const Fixture fixture({20, 10, 3});
  CHECK_THROWS_AS(fixture.backend->allocate(std::size_t{1} << 40), InputError);
  const Vector values = fixture.upload({3, 4});
  CHECK(fixture.backend->dot(values, values) == 25);
}

TEST_CASE("an Adam epoch uploads its order, allocates nothing, and reads back only its objective") {
  FitOptions options;
  options.solver = SolverId::adam;
  options.adam.backward = GENERATE(BackwardStrategy::scan, BackwardStrategy::sort);
  options.adam.batch_size = 12;
  for (const ptx::Counters& epoch : measure(options, 3)) {
    CHECK(epoch.allocations == 0);
    CHECK(epoch.uploads == 2);
    CHECK(epoch.uploaded_bytes == (2 * 120 + 1) * sizeof(std::uint64_t));
    CHECK(epoch.waits == 2);              // the loss and the penalty
    CHECK(epoch.launches <= 10 * 4 + 8);  // the steps, and the objective
  }
}

}  // namespace sparsefit::test
