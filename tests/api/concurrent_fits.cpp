// Fits that run at once on one matrix give the models that they give alone, and cancelling one leaves the others be.
#include <atomic>
#include <cstdio>
#include <random>
#include <thread>

#include "api/sparsefit.hpp"

int main() {
  using namespace sparsefit;
  // Large enough for the loops to run in parallel.
  constexpr std::size_t kRows = 12'000;
  constexpr std::uint32_t kFields = 16;
  constexpr std::uint32_t kLevels = 200;
  std::mt19937 random(1);
  SparseMatrix matrix;
  matrix.columns = kFields * kLevels;
  std::vector<double> labels;
  for (std::size_t row = 0; row < kRows; ++row) {
    for (std::uint32_t field = 0; field < kFields; ++field)
      matrix.indices.push_back(field * kLevels + random() % kLevels);
    matrix.offsets.push_back(matrix.indices.size());
    labels.push_back(static_cast<double>((matrix.indices[row * kFields] + random() % 2) % 3));
  }
  const Examples examples{matrix.view(), labels};

  std::vector<FitOptions> jobs;
  jobs.reserve(kSolverNames.size() + 1);
  for (const std::string_view name : kSolverNames) {
    if (solver_named(name) != SolverId::interior) jobs.push_back({.solver = solver_named(name), .max_iterations = 3});
  }
  jobs.push_back({.loss = SquaredHinge(), .max_iterations = 3});
  jobs.push_back({.loss = Squared(), .penalty = {.l1_ratio = 1}, .max_iterations = 3});
  std::vector<Fit> together(jobs.size());
  std::atomic<bool> is_cancelled = false;
  Fit endless;
  {
    const std::jthread bystander([&] {
      endless = fit({.cancelled = [&] { return is_cancelled.load(); }}, examples,
                    {.solver = SolverId::adam, .adam = {.epochs = 100'000}});
    });
    std::vector<std::jthread> threads;
    threads.reserve(jobs.size());
    for (std::size_t job = 0; job < jobs.size(); ++job)
      threads.emplace_back([&, job] { together[job] = fit({ThreadPool(1 + job % 2)}, examples, jobs[job]); });
    threads.front().join();
    is_cancelled = true;
  }
  int failures = endless.status == Status::interrupted ? 0 : 1;
  for (std::size_t job = 0; job < jobs.size(); ++job) {
    const Fit alone = fit({}, examples, jobs[job]);
    if (alone.status == together[job].status && std::ranges::equal(alone.model.weights, together[job].model.weights))
      continue;
    std::printf("%s gave another model beside other fits\n", alone.solver.c_str());
    ++failures;
  }
  return failures;
}
