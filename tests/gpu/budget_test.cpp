#include "fit/driver/fit.hpp"
#include "fit/plan/catalogue.hpp"
#include "fit/plan/survey.hpp"
#include "ptx/counters.hpp"
#include "ptx/device_memory.hpp"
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
    peak_bytes = std::max(peak_bytes, ptx::bytes_in_use());
  }

  std::vector<ptx::Counters> iterations;
  std::size_t peak_bytes = 0;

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
  const FitResult result = run_plan({watched, fixture.options}, {{*options.solver}}, *fixture.backend);
  REQUIRE(result.iterations == iterations);
  CHECK(meter.peak_bytes <= device_bytes_needed(fixture.problem, options));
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

TEST_CASE("an Adam epoch uploads its order, allocates nothing, and reads back only its objective") {
  FitOptions options;
  options.solver = SolverId::adam;
  options.adam.backward = GENERATE(BackwardStrategy::scan, BackwardStrategy::sort);
  options.adam.batch_size = 12;
  for (const ptx::Counters& epoch : measure(options, 3)) {
    CHECK(epoch.allocations == 0);
    CHECK(epoch.uploads == 2);
    CHECK(epoch.uploaded_bytes == (2 * 120 + 1) * sizeof(std::uint64_t));
    CHECK(epoch.waits == 2);  // the loss and the penalty
    CHECK(epoch.launches <= 10 * 11 + 8);
  }
}

}  // namespace sparsefit::test
