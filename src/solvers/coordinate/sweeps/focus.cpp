#include "solvers/coordinate/sweeps/focus.hpp"

#include <algorithm>

#include "solvers/coordinate/sweeps/block_step.hpp"

namespace sparsefit {
namespace {

/// Visiting a column costs about as much as reading so many entries.
constexpr std::size_t kColumnOverhead = 8;

}  // namespace

Focus choose_focus(CoordinateList all, std::uint64_t budget) {
  std::vector<Coordinate*> chosen;
  std::ranges::copy_if(all, std::back_inserter(chosen), [](const Coordinate* at) {
    return at->gain > 0 && at->value != 0 && !at->limits.is_end(at->value);
  });
  const auto length = [](const Coordinate* at) { return at->column.size + kColumnOverhead; };
  std::ranges::stable_sort(chosen, std::greater<>(),
                           [&](const Coordinate* at) { return at->gain / static_cast<double>(length(at)); });
  std::size_t kept = 0;
  std::uint64_t entries = 0;
  while (kept < chosen.size() && block_step_cost(kept, entries) < budget) entries += length(chosen[kept++]);
  chosen.resize(kept);
  std::ranges::sort(chosen);
  return {std::move(chosen), block_step_cost(kept, entries)};
}

}  // namespace sparsefit
