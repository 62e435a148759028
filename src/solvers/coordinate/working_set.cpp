#include "solvers/coordinate/working_set.hpp"

#include <algorithm>
#include <vector>

#include "runtime/radix_sort.hpp"

namespace sparsefit {

WorkingSet choose_working_set(const CoordinateFacts& at, const double* parameters, const double* gradient,
                              std::size_t least_newcomers) {
  constexpr double kNearPull = 0.8;
  constexpr std::size_t kWeightsPerBystander = 8;
  Buffer<std::size_t> chosen;
  std::vector<std::pair<double, std::size_t>> violators, bystanders;
  for (std::size_t j = 0, i = 0; j < at.features; ++j) {
    for (std::size_t k = 0; k < at.outputs; ++k, ++i) {
      const double u = parameters[i];
      if (u == 0 && std::fabs(gradient[i]) <= kNearPull * at.l1[j]) continue;
      if (u != 0 && !at.limits(i).is_end(u)) {
        chosen.push_back(i);
      } else if (const double slope = at.limits(i).felt(u, least_slope(u, gradient[i], at.l1[j])); slope != 0) {
        violators.emplace_back(-std::fabs(slope), i);
      } else if (u == 0 && std::fabs(at.limits(i).felt(u, gradient[i])) > kNearPull * at.l1[j]) {
        bystanders.emplace_back(-std::fabs(gradient[i]) / at.l1[j], i);
      }
    }
  }
  const std::size_t room = std::max(chosen.size(), least_newcomers);
  const bool is_complete = violators.size() <= room;
  const auto take_first = [&](auto& candidates, std::size_t most) {
    const auto end = candidates.begin() + static_cast<std::ptrdiff_t>(std::min(most, candidates.size()));
    std::ranges::nth_element(candidates, end);
    for (const auto& candidate : std::span(candidates.begin(), end)) chosen.push_back(candidate.second);
  };
  const std::size_t spare = chosen.size() / kWeightsPerBystander;
  take_first(violators, room);
  if (violators.size() < spare) take_first(bystanders, spare - violators.size());
  Buffer<std::size_t> scratch;
  radix_sort(chosen, scratch, at.features * at.outputs, [](std::size_t i) { return i; });
  radix_sort(chosen, scratch, at.outputs - 1, [&](std::size_t i) { return i % at.outputs; });
  return {std::move(chosen), is_complete};
}

}  // namespace sparsefit
