#include "fit/plan/survey.hpp"

#include <fmt/format.h>

#include "backend/cuda/cuda_backend.hpp"
#include "fit/plan/device_memory.hpp"
#include "fit/plan/method_choice.hpp"
#include "objective/systems/system_costs.hpp"

namespace sparsefit {
namespace {

std::string find_gpu_obstacle(const Problem& problem, const FitOptions& options, const Plan& plan) {
  const std::size_t rank = problem.context().cluster.rank_on_node();
  std::string obstacle =
      problem.rows().matrix.rows > UINT32_MAX ? "a GPU takes at most 4 billion rows" : why_no_cuda(0, rank);
  // Finding the bytes copies a matrix that is not all sparse, so that waits until there is a card.
  if (obstacle.empty()) obstacle = why_no_cuda(device_bytes_needed(problem, options, plan), rank);
  // The ranks repeat the same vector arithmetic, so they must round alike.
  if (problem.context().cluster.any(!obstacle.empty()) && obstacle.empty()) obstacle = "another rank has no usable GPU";
  return obstacle;
}

void note_scaled_defaults(const Problem& problem, const FitOptions& options) {
  const Targets& targets = problem.targets();
  if (targets.spread == 0) return;
  const LossTraits loss = traits_of(targets.users_loss);
  const Penalty penalty = problem.users_penalty(options);
  problem.context().observer.note(
      fmt::format("the labels' spread is {:.4g}, so the fit has {}‹l1› {:.4g} ‹l2› {:.4g}", targets.spread,
                  loss.has_kink ? "" : fmt::format("‹delta› {:.4g} ", loss.parameter_value), penalty.l1, penalty.l2));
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
          .has_computed_columns = problem.rows().matrix.computed != nullptr,
          .penalty = penalty,
          .stiffness = problem.stiffness(penalty.l2),
          .methods = choose_methods(problem, penalty),
          .block_passes = problem.rows().matrix.computed
                              ? INFINITY
                              : block_system_passes(problem, 1 + (penalty.holds_weights ? problem.rules().spared()
                                                                                        : problem.features())),
          .company = company};
}

Plan survey_and_plan(const Problem& problem, const FitOptions& options, const Company& company) {
  Facts facts = gather_facts(problem, options, company);
  Plan plan = make_plan(facts, options);
  if (plan.device == Device::cuda) {
    facts.gpu_obstacle = find_gpu_obstacle(problem, options, plan);
    plan = make_plan(facts, options);
  }
  Observer& observer = problem.context().observer;
  note_scaled_defaults(problem, options);
  if (facts.is_paged) observer.note("the data does not fit in memory, so each pass reads it from the file");
  if (!plan.device_reason.empty())
    observer.note(
        fmt::format("device: {}, because {}", plan.device == Device::cuda ? "cuda" : "cpu", plan.device_reason));
  if (!plan.solver_reason.empty())
    observer.note(fmt::format("solver: {}, because {}", name_of(plan.solvers[0]), plan.solver_reason));
  return plan;
}

}  // namespace sparsefit
