#pragma once

#include "analysis/lanes/float_columns.hpp"
#include "spec/loss/loss.hpp"

namespace sparsefit {

/// The fits that move in step. Every processor takes this many, in as many registers as that needs.
constexpr std::size_t kFitLanes = 16;
using PerLane = std::array<float, kFitLanes>;

/// What the fits of all lanes share. They differ only in their row weights and penalties.
struct LaneProblem {
  FloatColumns matrix;
  Loss loss;
  bool intercept = true;
  Buffer<float> targets;                ///< see Labels
  Buffer<float> offsets;                ///< for a quadratic loss, less the labels
  std::vector<double> null_intercepts;  ///< per output
  std::function<bool()> cancelled;
};

struct LanePenalty {
  PerLane l1 = {};
  PerLane l2 = {};
};

/// The fits at one penalty after another, each started from those before it.
class LanePath {
 public:
  virtual ~LanePath() = default;
  /// Returns the passes that it took. It is empty after a signal or if some lane did not settle, and the path is then
  /// of no more use. The tolerances are multiplied by `slack`.
  virtual std::optional<std::int64_t> solve(const LanePenalty& penalty, float slack) = 0;

  /// Outputs × rows × lanes, with the offsets.
  [[nodiscard]] virtual const float* margins() const = 0;
  [[nodiscard]] virtual PerLane nonzero_weights() const = 0;
  /// (columns + 1) × outputs, with the intercepts last.
  [[nodiscard]] virtual Buffer<float> weights(std::size_t lane) const = 0;
};

/// What tells the lanes apart.
struct LaneRows {
  Buffer<PerLane> shares;                                        ///< the row weights, which sum to 1 in each lane
  std::array<std::span<const std::uint32_t>, kFitLanes> barred;  ///< columns whose weights must stay at zero
};

struct LaneFits {
  PerLane emptying_l1;                               ///< from about here on, every penalised weight is zero
  std::function<std::unique_ptr<LanePath>()> start;  ///< from any thread
};

/// The problem must outlive the paths. Empty if floats cannot resolve the spread of some column in some lane.
std::optional<LaneFits> prepare_lanes(const LaneProblem& problem, const LaneRows& rows);

}  // namespace sparsefit
