#pragma once

#include <functional>
#include <string>
#include <vector>

#include "base/stopwatch.hpp"
#include "fit/plan/plan.hpp"
#include "model/snapshot.hpp"
#include "runtime/observer.hpp"

namespace sparsefit {

enum class Status : std::uint8_t { converged, finished, limit, stalled, unbounded, interrupted };

std::string_view name_of(Status status);

struct FitResult {
  Status status = Status::limit;
  std::string advice;  ///< for a status other than converged or finished: what happened and what to try
  std::string solver;
  std::string device;
  double objective = 0;
  double gap = 0;  ///< F − F* as a share of F
  bool certified = false;
  bool is_exact = false;  ///< it converged because the objective itself is negligible
  std::int64_t iterations = 0;
  double passes = 0;
  std::vector<HistoryEntry> history;
  Vector weights;  ///< see Problem; in host memory
  Vector margins;  ///< see Loss; of every row, weighted or not; in host memory

  [[nodiscard]] bool succeeded() const { return status == Status::converged || status == Status::finished; }
};

/// Where a fit keeps its state, so that another process can carry on.
class Checkpoints {
 public:
  virtual ~Checkpoints() = default;
  [[nodiscard]] virtual const Snapshot* resumed() const = 0;
  virtual bool is_due() = 0;
  virtual void save(Snapshot state) = 0;
};

struct FitRequest {
  const Problem& problem;
  const Options& options;
  Observer& observer;
  Stopwatch clock = {};                ///< started when the preparation of this fit began
  std::span<const double> start = {};  ///< weights to begin from
  /// Scores weights on validation data, for Adam's early stopping.
  std::function<double(std::span<const double>)> score = {};
  bool higher_score_is_better = false;
  Checkpoints* checkpoints = nullptr;
};

/// Minimises the objective. Numerical outcomes are statuses, not exceptions.
FitResult fit(const FitRequest& request, const Plan& plan);

}  // namespace sparsefit
