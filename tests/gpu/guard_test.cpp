#include "fit/driver/fit.hpp"
#include "ptx/faults.hpp"
#include "support/catch.hpp"
#include "support/fixtures.hpp"

namespace sparsefit::test {
namespace {

/// Breaks the card after some iterations, and counts the warnings.
struct Saboteur final : Observer {
  void fitting(std::string_view /*solver*/, const HistoryEntry& entry) override {
    if (entry.iteration == 6 && warnings == 0) ptx::errors().sticky = cudaErrorIllegalAddress;
  }
  void warn(std::string_view /*message*/) override { ++warnings; }
  int warnings = 0;
};

}  // namespace

TEST_CASE("after a CUDA error, the CPU carries on from the GPU's last point") {
  const Dataset data = random_dataset({120, 60, 5});
  const FitOptions options{.penalty = {.c = 100}};
  Saboteur saboteur;
  const Problem problem({.observer = saboteur}, data, options);
  const FitResult result = run_plan({problem, options}, plan_for(problem, options, SolverId::lbfgs, Device::cuda));
  ptx::errors() = {};
  const FitResult expected = run_plan({problem, options}, plan_for(problem, options, SolverId::newton));
  CHECK(saboteur.warnings == 1);
  CHECK((result.device == "cpu" && result.status == Status::converged && result.certified));
  CHECK(worst_error({result.objective}, {expected.objective}) < 1e-6);
  CHECK(result.history[0].objective < 0.9 * expected.history[0].objective);
}

TEST_CASE("a GPU that solves another problem is found out") {
  const Dataset data = random_dataset({120, 60, 5});
  const FitOptions options;
  Saboteur counter;
  counter.warnings = 1;
  const Problem problem({.observer = counter}, data, options);
  const FitResult expected = run_plan({problem, options}, plan_for(problem, options, SolverId::lbfgs, Device::cuda));
  CHECK((expected.device == "cuda" && counter.warnings == 1));
  // The card keeps the matrix, so it misses this change.
  auto* values = const_cast<double*>(static_cast<const double*>(data.matrix.sparse.values));
  for (double& value : std::span(values, 50)) value = -value;
  const Problem changed({.observer = counter}, data, options);
  const FitResult result = run_plan({changed, options}, plan_for(changed, options, SolverId::lbfgs, Device::cuda));
  CHECK((result.device == "cpu" && counter.warnings == 2));
  CHECK(worst_error({result.objective},
                    {run_plan({changed, options}, plan_for(changed, options, SolverId::newton)).objective}) < 1e-6);
}

}  // namespace sparsefit::test
