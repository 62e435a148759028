#include "solvers/newton/overshoot_memory.hpp"

#include <cmath>

namespace sparsefit {

OvershootMemory::OvershootMemory(Objective& objective)
    : objective_(objective), memory_(objective.margin_vector()), derivative_(objective.margin_vector()) {}

void OvershootMemory::note_step(const Point& point, ConstSpan change, double step) {
  if (objective_.rows().loss == Loss::squared || (!is_in_use_ && step >= 0.7)) return;
  if (!std::exchange(is_in_use_, true)) objective_.backend().assign(memory_, {});
  const double fading = std::pow(0.25, smaller(step, 1));
  objective_.backend().run(RememberOvershoot{
      {objective_.rows()}, point.margins.data(), change.data(), step, fading, memory_.data(), derivative_.data()});
}

}  // namespace sparsefit
