#include "fit/plan/survey.hpp"

#include <fmt/format.h>

#include "backend/cuda/cuda_backend.hpp"
#include "objective/systems/newton_system.hpp"

namespace sparsefit {
namespace {

std::string find_gpu_obstacle(const Problem& problem, const FitOptions& options) {
  std::string obstacle = problem.rows().matrix.rows > UINT32_MAX ? "a GPU takes at most 4 billion rows"
                                                                 : why_no_cuda(device_bytes_needed(problem, options));
  // The ranks repeat the same vector arithmetic, so they must round alike.
  if (problem.context().cluster.any(!obstacle.empty()) && obstacle.empty()) obstacle = "another rank has no usable GPU";
  return obstacle;
}

}  // namespace

Facts gather_facts(const Problem& problem, const FitOptions& options, const Company& company) {
  const Penalty penalty = problem.penalty(options);
  return {.name = problem.data().name,
          .rows = problem.data().total_rows,
          .features = problem.features(),
          .nonzeros = problem.data().total_nonzeros,
          .outputs = problem.outputs(),
          .ranks = problem.context().cluster.size(),
          .host_bytes = problem.memory(),
          .is_paged = problem.rows().matrix.paged != 0,
          .penalty = penalty,
          .stiffness = problem.stiffness(penalty.l2),
          .system = choose_system(problem, penalty, true),
          .block_passes =
              block_system_passes(problem, 1 + (penalty.holds_weights ? problem.rules().spared() : problem.features())),
          .company = company};
}

std::uint64_t device_bytes_needed(const Problem& problem, const FitOptions& options) {
  const TrainingRows& rows = problem.rows();
  const std::uint64_t nonzeros = rows.matrix.nonzeros();
  const std::uint64_t both_matrices =
      2 * nonzeros * (4 + bytes_per_value(rows.matrix.type)) + nonzeros / 16 * (1 + rows.outputs);
  const bool keeps_history = !options.solver || options.solver == SolverId::lbfgs;
  const Penalty penalty = problem.penalty(options);
  const bool needs_balance =
      penalty.has_limits || penalty.spares_features || rows.traits().is_piecewise || rows.traits().has_log_link;
  // The counts are those of the arrays that the solvers and the gaps allocate, rounded up.
  const std::uint64_t vectors = (keeps_history ? 70 : 30) * rows.parameter_count() + 26 * rows.margin_count() +
                                (needs_balance ? 12 * rows.parameter_count() + 4 * rows.margin_count() : 0);
  const std::uint64_t batches =
      divide_up<std::uint64_t>(problem.data().total_rows, static_cast<std::uint64_t>(options.adam.batch_size));
  const std::uint64_t batch =
      options.solver == SolverId::adam ? std::min(nonzeros, 4 * nonzeros / batches) * (64 + 8 * rows.outputs) : 0;
  constexpr std::uint64_t kWorkspace = 4'000'000;
  return both_matrices + sizeof(double) * vectors + batch + kWorkspace;
}

Plan survey_and_plan(const Problem& problem, const FitOptions& options, const Company& company) {
  Facts facts = gather_facts(problem, options, company);
  Plan plan = make_plan(facts, options);
  if (plan.device == Device::cuda) {
    facts.gpu_obstacle = find_gpu_obstacle(problem, options);
    plan = make_plan(facts, options);
  }
  Observer& observer = problem.context().observer;
  if (facts.is_paged) observer.note("the data does not fit in memory, so each pass reads it from the file");
  if (!plan.device_reason.empty())
    observer.note(
        fmt::format("device: {}, because {}", plan.device == Device::cuda ? "cuda" : "cpu", plan.device_reason));
  if (!plan.solver_reason.empty())
    observer.note(fmt::format("solver: {}, because {}", name_of(plan.solvers[0]), plan.solver_reason));
  return plan;
}

}  // namespace sparsefit
