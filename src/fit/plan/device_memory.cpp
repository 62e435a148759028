#include "fit/plan/device_memory.hpp"

#include "backend/device_sizes.hpp"
#include "objective/objective.hpp"
#include "objective/problem/coordinates.hpp"
#include "solvers/gradient/lbfgs_history.hpp"

namespace sparsefit {

// Each term counts the vectors of the class that it is named after. tests/gpu/budget_test.cpp keeps them true.
std::uint64_t device_bytes_needed(const Problem& problem, const FitOptions& options, const Plan& plan) {
  const TrainingRows& rows = problem.rows();
  const Penalty penalty = problem.penalty(options);
  const SystemChoice& choice = plan.methods.system;
  const std::uint64_t p = sizeof(double) * rows.parameter_count();
  const std::uint64_t m = sizeof(double) * rows.margin_count();
  const std::uint64_t per_feature = p / rows.outputs;
  const bool has_free_features = make_coordinates(problem, penalty).free_features > 0;

  const std::uint64_t point = 3 * p + 2 * m;
  const std::uint64_t objective = (penalty.has_limits ? 6 : 4) * per_feature + p + m;
  const std::uint64_t system =
      choice.id == SystemId::dense && problem.features() > 1 ? 0 : (choice.is_factored() ? 5 * p + m : 6 * p + 2 * m);
  const bool needs_balance =
      is_certifiable(rows.traits(), penalty) && (has_free_features || rows.traits().is_piecewise);
  const std::uint64_t balance = needs_balance ? 2 * p + (has_free_features ? p + 2 * m + system : 0) : 0;
  const std::uint64_t gaps = p + 2 * m + balance + 5 * p + 3 * m + system;
  const std::uint64_t search = penalty.has_corners() ? point : 3 * m;
  const bool may_escape = has_free_features && (rows.traits().gives_probabilities || rows.traits().has_log_link);
  const std::uint64_t diagnosis =
      may_escape ? point + 2 * p + 4 * m + system : (penalty.is_none() ? point + p + system : 0);
  const std::uint64_t lbfgs =
      2 * p + search + 2 * history_length(problem) * divide_up<std::uint64_t>(p, rows.cluster->size());

  std::uint64_t largest = 0;
  for (const SolverId solver : plan.solvers) {
    std::uint64_t own = p + search;
    if (solver == SolverId::prox) own = 2 * point;
    if (solver == SolverId::lbfgs) own = lbfgs;
    if (solver == SolverId::newton) own = 2 * p + search + 2 * m + system;
    if (solver == SolverId::adam) {
      const auto batch_size = std::min(problem.data().total_rows, static_cast<std::uint64_t>(options.adam.batch_size));
      // At its end, L-BFGS may look for a lower point.
      own = 2 * per_feature + 3 * p + point + lbfgs + gpu::adam_bytes(rows, batch_size, options.adam.backward);
    }
    largest = std::max(largest, own);
  }
  return gpu::backend_bytes(rows) + std::max(gpu::starting_bytes(rows), objective + point + gaps + diagnosis + largest);
}

}  // namespace sparsefit
