#include "fit/driver/fit.hpp"

#include "backend/cpu/cpu_backend.hpp"
#include "fit/driver/fit_run.hpp"

namespace sparsefit {

FitResult run_plan(const FitRequest& request, const Plan& plan) {
  if (plan.device == Device::cuda) return run_on_gpu(request, plan);
  std::unique_ptr<Backend> own;
  std::unique_ptr<Backend>& backend = request.bench != nullptr ? request.bench->backend : own;
  if (!backend) backend = make_cpu_backend(request.problem.rows());
  return run_plan(request, plan, *backend);
}

FitResult run_plan(const FitRequest& request, const Plan& plan, Backend& backend) {
  return plan.solvers.front() == SolverId::adam ? run_epochs(request, plan, backend)
                                                : run_to_tolerance(request, plan, backend);
}

}  // namespace sparsefit
