#include "linalg/held_newton.hpp"

#include <algorithm>

namespace sparsefit {

BoxStep follow_newton(CholeskyFactor& factor, const Box& box, std::size_t most_holds) {
  const std::size_t size = box.gradient.size();
  BoxStep result{std::vector<double>(size)};
  std::vector<double>& step = result.step;
  std::vector<double> direction(size);
  add_scaled(-1, box.gradient.data(), size, direction.data());
  factor.solve(direction.data());
  const auto bound = [&](std::size_t i) { return direction[i] < 0 ? box.lowest[i] : box.highest[i]; };
  std::vector<std::pair<std::size_t, std::vector<double>>> held;  // with their columns of the inverse at that time
  for (;;) {
    double length = 1;
    std::size_t first = size;
    for (std::size_t i = 0; i < size; ++i) {
      if (direction[i] == 0 || !((bound(i) - step[i]) / direction[i] < length)) continue;
      length = larger((bound(i) - step[i]) / direction[i], 0);
      first = i;
    }
    result.way_left *= 1 - length;
    for (std::size_t i = 0; i < size; ++i)
      step[i] = smaller(larger(step[i] + length * direction[i], box.lowest[i]), box.highest[i]);
    if (first == size) return result;
    step[first] = bound(first);
    if (held.size() >= most_holds) return result;
    std::vector<double> column(size);
    column[first] = 1;
    factor.solve(column.data(), first);
    for (const auto& [place, earlier] : held)
      add_scaled(-column[place] / earlier[place], earlier.data(), size, column.data());
    if (!(column[first] > 0)) return result;
    add_scaled(-direction[first] / column[first], column.data(), size, direction.data());
    held.emplace_back(first, std::move(column));
    for (double& part : direction) part *= 1 - length;
    for (const auto& entry : held) direction[entry.first] = 0;
  }
}

}  // namespace sparsefit
