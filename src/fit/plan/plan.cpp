#include "fit/plan/plan.hpp"

#include <fmt/format.h>

#include "base/error.hpp"
#include "base/text.hpp"
#include "fit/plan/catalogue.hpp"
#include "fit/plan/device_choice.hpp"
#include "objective/systems/newton_system.hpp"
#include "runtime/cluster.hpp"
#include "runtime/memory_limit.hpp"

namespace sparsefit {
namespace {

struct Choice {
  std::vector<std::string_view> solvers;
  std::string reason;
};

Choice choose_for_cpu(const Problem& problem, const Penalty& penalty) {
  const bool is_paged = problem.rows().matrix.paged != 0;
  if (penalty.l1 > 0 && (is_paged || cluster().size() > 1))
    return {{"lbfgs", "prox"}, "it takes an L1 penalty with no copy of the columns"};
  if (penalty.l1 > 0) return {{"cd", "lbfgs"}, "an L1 penalty keeps the working set small"};
  // Stiffness times rows bounds the condition number. Tiny data and the squared loss still get exact steps: they are
  // free.
  const auto rows = static_cast<double>(problem.data().total_rows);
  // With many classes the mean curvature is small at first, but that of the likely ones soon grows.
  const double soon_stiffness = problem.stiffness(penalty.l2) * larger(static_cast<double>(problem.outputs()) / 2, 1);
  if (penalty.l2 > 0 && rows >= 100 && problem.rows().loss != Loss::squared && soon_stiffness * rows < 200) {
    return {{"lbfgs", "newton"}, "the penalty is so strong that a few passes suffice"};
  }
  if (prefers_dense_newton(problem)) return {{"newton"}, "the features are few enough for exact steps"};
  if (penalty.l2 == 0) return {{"newton"}, "there is no penalty"};
  if (cluster().size() > 1) return {{"lbfgs", "newton"}, "the rows are spread over several ranks"};
  const double stiffness = problem.stiffness(penalty.l2);
  if (soon_stiffness < 0.002)
    return {{"lbfgs", "newton"}, "the penalty is so strong that a few parallel passes suffice"};
  // With many features for the rows, the rows are nearly independent and the dual stays well conditioned.
  if (4 * problem.features() > problem.rows().matrix.rows)
    return {{"dual-cd", "newton"}, "the data is wide and the penalty is L2"};
  if (stiffness > 10) return {{"newton"}, "the penalty is weak for rows of this size"};
  return {{"dual-cd", "newton"}, "the L2 penalty is firm for rows of this size"};
}

Choice choose_for_gpu(const Penalty& penalty) {
  if (penalty.l1 > 0) return {{"lbfgs", "prox"}, "it takes an L1 penalty on a GPU"};
  return {{"newton"}, "it needs the fewest passes on a GPU"};
}

/// About how many passes' worth of CPU time a GPU would save. The coordinate solvers need few, so with them a GPU
/// pays only on much larger data.
double passes_at_stake(const Options& options, std::string_view cpu_solver) {
  if (cpu_solver == "adam") return static_cast<double>(options.epochs);
  if (!solver_kind(cpu_solver).cpu_only) return 100;
  return options.solver == "auto" ? 10 : 0;
}

/// Every solver keeps at least five numbers per weight and per margin. Refusing now beats being killed later.
void check_room_for_classes(const Problem& problem, const Options& options) {
  const TrainingRows& rows = problem.rows();
  if (rows.outputs == 1) return;
  const std::uint64_t least = 40 * (rows.parameter_count() + (rows.matrix.paged == 0 ? rows.margin_count() : 0));
  const std::uint64_t room = memory_limit(options.memory);
  if (least <= room) return;
  throw InputError(
      fmt::format("{}: {} with {} and {} need over {} of memory, but there is {}. {}Merge rare classes, or use fewer "
                  "features or rows.",
                  problem.data().name, counted(rows.outputs, "label"), counted(problem.features(), "feature"),
                  counted(rows.matrix.rows, "row"), format_bytes(least), format_bytes(room),
                  options.memory.empty() ? "" : "Raise --memory, if there is more. "));
}

}  // namespace

Plan make_plan(const Problem& problem, const Options& options, Observer& observer) {
  check_room_for_classes(problem, options);
  const Penalty penalty = problem.penalty(options);
  if (problem.rows().matrix.paged != 0) {
    if (options.solver != "auto" && solver_kind(options.solver).needs_memory)
      throw InputError(problem.data().name +
                       ": cd needs the data in memory, and it does not fit. Use --solver lbfgs, or raise --memory.");
    observer.note("the data does not fit in memory, so each pass reads it from the file");
  }
  const bool is_named = options.solver != "auto";
  Choice choice = is_named ? Choice{{solver_kind(options.solver).name}, ""} : choose_for_cpu(problem, penalty);
  std::shared_ptr<Backend> backend =
      choose_backend(problem, options, passes_at_stake(options, choice.solvers[0]), observer);
  if (!is_named) {
    if (backend->name() != "cpu" && solver_kind(choice.solvers[0]).cpu_only) choice = choose_for_gpu(penalty);
    observer.note(fmt::format("solver: {}, because {}", choice.solvers[0], choice.reason));
  }
  return {std::move(choice.solvers), std::move(backend)};
}

}  // namespace sparsefit
