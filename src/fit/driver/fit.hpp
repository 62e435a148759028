#pragma once

#include <functional>
#include <string>
#include <vector>

#include "base/stopwatch.hpp"
#include "fit/plan/plan.hpp"
#include "model/fit_summary.hpp"
#include "model/snapshot.hpp"
#include "objective/objective.hpp"

namespace sparsefit {

struct FitResult : FitSummary {
  Vector weights;         ///< see Problem; in host memory
  Vector margins;         ///< see Product; of every row, weighted or not; in host memory
  Buffer<double> slopes;  ///< the dual point, only for a fit that holds weights
};

/// Where a fit keeps its state, so that another process can carry on.
class Checkpoints {
 public:
  virtual ~Checkpoints() = default;
  [[nodiscard]] virtual const Snapshot* resumed() const = 0;
  virtual bool is_due() = 0;
  virtual void save(Snapshot state) = 0;
};

/// What one solve of a path leaves for the next.
struct Workbench {
  std::unique_ptr<Backend> backend;
  std::unique_ptr<Objective> objective;  ///< with its kept work
};

struct FitRequest {
  const Problem& problem;
  const FitOptions& options;
  Stopwatch clock = {};                ///< started when the preparation of this fit began
  std::span<const double> start = {};  ///< weights to begin from
  /// Scores weights on validation data, for Adam's early stopping.
  std::function<double(std::span<const double>)> score = {};
  bool higher_score_is_better = false;
  Checkpoints* checkpoints = nullptr;
  std::span<const double> null_weights = {};  ///< of the null model, unless the targets' intercepts are all of it
  Observer* listener = nullptr;               ///< instead of the problem's
  Workbench* bench = nullptr;                 ///< if later solves of the same problem follow
  bool may_be_done = false;                   ///< the start may be near enough already

  [[nodiscard]] Observer& observer() const { return listener != nullptr ? *listener : problem.context().observer; }
};

/// Minimises the objective. Numerical outcomes are statuses, not exceptions.
FitResult run_plan(const FitRequest& request, const Plan& plan);
/// The same on a back end of the caller's.
FitResult run_plan(const FitRequest& request, const Plan& plan, Backend& backend);

}  // namespace sparsefit
