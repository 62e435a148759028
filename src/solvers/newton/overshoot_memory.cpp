#include "solvers/newton/overshoot_memory.hpp"

#include <cmath>

namespace sparsefit {
namespace {

/// A step cut less than this is the ordinary inexactness of Newton's method.
constexpr double kNearlyWholeStep = 0.7;
/// Per whole step. The memory must fade within a few, or it would spoil the fast convergence at the end.
constexpr double kFading = 0.25;

}  // namespace

OvershootMemory::OvershootMemory(Objective& objective)
    : objective_(objective), memory_(objective.margin_vector()), curvature_(objective.margin_vector()) {}

void OvershootMemory::note_step(const Point& point, ConstSpan change, double step) {
  if (!objective_.rows().traits().gives_probabilities || (!is_in_use_ && step >= kNearlyWholeStep)) return;
  if (!std::exchange(is_in_use_, true)) objective_.backend().assign(memory_, {});
  const double fading = std::pow(kFading, smaller(step, 1));
  objective_.backend().run(RememberOvershoot{
      {objective_.rows()}, point.margins.data(), change.data(), step, fading, memory_.data(), curvature_.data()});
}

}  // namespace sparsefit
