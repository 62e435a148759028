#include "solvers/coordinate/sweeps/curvature_model.hpp"

#include "runtime/parallel.hpp"

namespace sparsefit {

void for_coordinates(std::span<Coordinate> coordinates, const std::function<void(Coordinate&)>& visit) {
  std::size_t work = 0;
  for (const Coordinate& coordinate : coordinates) work += coordinate.column.size;
  const std::size_t tasks = std::min(coordinates.size(), 4 * thread_count());
  parallel_tasks(tasks, work, [&](std::size_t task) {
    for (std::size_t at = task; at < coordinates.size(); at += tasks) visit(coordinates[at]);
  });
}

double CurvatureModel::penalised_value(CoordinateList moving) const {
  double sum = value();
  for (const Coordinate* at : moving) {
    const double moved = at->value - at->start;
    sum += moved * (at->gradient + 0.5 * at->l2 * moved) + at->l1 * (std::fabs(at->value) - std::fabs(at->start));
  }
  return sum;
}

void ModelPlace::take(CurvatureModel& model, CoordinateList coordinates) {
  values.clear();
  for (const Coordinate* coordinate : coordinates) values.push_back(coordinate->value);
  state.clear();
  state.append(model.state());
}

void ModelPlace::restore(CurvatureModel& model, CoordinateList coordinates) const {
  for (std::size_t at = 0; at < coordinates.size(); ++at) coordinates[at]->value = values[at];
  std::ranges::copy(state, model.state().begin());
}

}  // namespace sparsefit
