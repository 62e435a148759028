#include "solvers/plan.hpp"

#include "backend/cpu/cpu_backend.hpp"
#include "core/error.hpp"
#include "solvers/catalogue.hpp"

namespace sparsefit {

Plan make_plan(const Problem& problem, const Options& options, Observer& observer) {
  if (options.device == "cuda") throw InputError("--device cuda: CUDA is not built in. Use --device cpu.");
  if (options.solver != "auto") return {{solver_kind(options.solver).name}, make_cpu_backend(problem.rows())};
  observer.note("solver: lbfgs, because it suits every loss and penalty");
  return {{"lbfgs"}, make_cpu_backend(problem.rows())};
}

}  // namespace sparsefit
