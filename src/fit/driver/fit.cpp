#include "fit/driver/fit.hpp"

#include "backend/cpu/cpu_backend.hpp"
#include "backend/cuda/cuda_backend.hpp"
#include "fit/driver/fit_run.hpp"

namespace sparsefit {

FitResult run_plan(const FitRequest& request, const Plan& plan) {
  const TrainingRows& rows = request.problem.rows();
  return run_plan(request, plan, *(plan.device == Device::cuda ? make_cuda_backend(rows) : make_cpu_backend(rows)));
}

FitResult run_plan(const FitRequest& request, const Plan& plan, Backend& backend) {
  return plan.solvers.front() == SolverId::adam ? run_epochs(request, backend)
                                                : run_to_tolerance(request, plan, backend);
}

}  // namespace sparsefit
