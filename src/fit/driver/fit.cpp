#include "fit/driver/fit.hpp"

#include <array>

#include "fit/driver/fit_run.hpp"

namespace sparsefit {

std::string_view name_of(Status status) {
  constexpr std::array kNames{"converged", "finished", "limit", "stalled", "unbounded", "interrupted"};
  return kNames.at(static_cast<std::size_t>(status));
}

FitResult fit(const FitRequest& request, const Plan& plan) {
  return plan.solvers.front() == "adam" ? run_epochs(request, plan) : run_to_tolerance(request, plan);
}

}  // namespace sparsefit
