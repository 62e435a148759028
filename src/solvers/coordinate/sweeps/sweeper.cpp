#include "solvers/coordinate/sweeps/sweeper.hpp"

namespace sparsefit {

double Sweeper::sweep(CoordinateList chosen) {
  double gain = model_.fit_intercepts();
  for (std::size_t at = 0; at < chosen.size(); ++at) {
    prefetch_after(chosen, at);
    Coordinate* coordinate = chosen[at];
    if (entries_ >= next_check_) {
      if (should_stop()) break;
      next_check_ = entries_ + kEntriesBetweenChecks;
    }
    const double stiffness = coordinate->stiffness();
    const double next = coordinate->minimiser(coordinate->value, model_.smooth_slope(*coordinate), stiffness);
    const double change = next - coordinate->value;
    entries_ += coordinate->column.size;
    gain += coordinate->gain = 0.5 * stiffness * change * change;
    if (change == 0) continue;
    model_.move(*coordinate, change);
    entries_ += coordinate->column.size;
    coordinate->value = next;
  }
  return gain;
}

}  // namespace sparsefit
