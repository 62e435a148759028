#pragma once

#include "fit/driver/fit.hpp"
#include "fit/driver/stopping.hpp"

namespace sparsefit {

/// The state that both ways of driving a solver share: the point, the limits and the record.
class FitRun {
 public:
  /// Starts from the request's weights or, without any, from the null model or from zero.
  FitRun(const FitRequest& fit_request, const Methods& methods, Backend& backend, bool from_zero = false);

  SolverContext context();
  [[nodiscard]] Buffer<double> host_copy(ConstSpan values) const;
  bool checkpoint_is_due() { return request.checkpoints != nullptr && request.checkpoints->is_due(); }
  /// Sets the status if a signal or a limit ends the run here.
  bool must_end();
  /// The ways to a quicker end that are open to this fit, as the rest of a sentence.
  [[nodiscard]] std::string shortcuts() const;
  void record(double value, std::optional<double> gap, std::optional<double> validation = {});
  void end_with(Status status, std::string advice = {});
  FitResult finish(const Gap& gap);

  const FitRequest& request;
  std::unique_ptr<Objective> own_objective;  ///< unless the request's bench has it
  Objective& objective;
  Point point;
  StoppingTest stopping;
  FitResult result;

 private:
  Objective& take_objective(const Methods& methods, Backend& backend);
  [[nodiscard]] bool out_of_time() const;
};

/// Runs the plan's solvers until the gap is within the tolerance.
FitResult run_to_tolerance(const FitRequest& request, const Plan& plan, Backend& backend);
/// Checks the result on the CPU. If that or the GPU fails, the CPU carries on, unless the options insist on the GPU.
FitResult run_on_gpu(const FitRequest& request, const Plan& plan);
/// Runs Adam for its epochs, or until validation stops it.
FitResult run_epochs(const FitRequest& request, const Plan& plan, Backend& backend);

}  // namespace sparsefit
