#include "solvers/coordinate/working_set.hpp"

#include <algorithm>
#include <vector>

#include "runtime/radix_sort.hpp"

namespace sparsefit {

WorkingSet choose_working_set(const CoordinateFacts& at, const double* parameters, const double* gradient,
                              std::size_t least_newcomers) {
  Buffer<std::size_t> chosen;
  std::vector<std::pair<double, std::size_t>> violators;
  for (std::size_t j = 0, i = 0; j < at.features; ++j) {
    for (std::size_t k = 0; k < at.outputs; ++k, ++i) {
      const double u = parameters[i];
      if (u != 0 && !at.limits(i).is_end(u)) {
        chosen.push_back(i);
      } else if (const double slope = at.limits(i).felt(u, least_slope(u, gradient[i], at.l1[j])); slope != 0) {
        violators.emplace_back(-std::fabs(slope), i);
      }
    }
  }
  const std::size_t room = std::max(chosen.size(), least_newcomers);
  const bool is_complete = violators.size() <= room;
  if (!is_complete) {
    std::ranges::nth_element(violators, violators.begin() + static_cast<std::ptrdiff_t>(room));
    violators.resize(room);
  }
  for (const auto& violator : violators) chosen.push_back(violator.second);
  Buffer<std::size_t> scratch;
  radix_sort(chosen, scratch, at.features * at.outputs, [](std::size_t i) { return i; });
  radix_sort(chosen, scratch, at.outputs - 1, [&](std::size_t i) { return i % at.outputs; });
  return {std::move(chosen), is_complete};
}

}  // namespace sparsefit
