#include "solvers/plan.hpp"

#include "solvers/catalogue.hpp"
#include "solvers/device_choice.hpp"

namespace sparsefit {

Plan make_plan(const Problem& problem, const Options& options, Observer& observer) {
  const double passes = options.solver == "adam" ? static_cast<double>(options.epochs) : 100;
  if (options.solver != "auto")
    return {{solver_kind(options.solver).name}, choose_backend(problem, options, passes, observer)};
  observer.note("solver: lbfgs, because it suits every loss and penalty");
  return {{"lbfgs"}, choose_backend(problem, options, passes, observer)};
}

}  // namespace sparsefit
