#include "solvers/coordinate/sweeps/block_step.hpp"

#include <cmath>

#include "solvers/coordinate/gram/dense_lasso.hpp"

namespace sparsefit {
namespace {

/// Visiting a column costs about as much as reading so many entries.
constexpr std::size_t kColumnOverhead = 8;
/// The block is solved until a round gains this share.
constexpr double kBlockShare = 0.01;
/// Dense algebra handles a vector of numbers in the time that a sweep takes for one.
constexpr std::size_t kDenseSpeedUp = 8;

/// The state is linear in the move, so a unit move from a zero state gives a column of the Hessian.
SymmetricMatrix block_hessian(CurvatureModel& model, CoordinateList block) {
  const Buffer<double> saved(ConstSpan(model.state()));
  std::ranges::fill(model.state(), 0);
  SymmetricMatrix hessian(block.size());
  for (std::size_t j = 0; j < block.size(); ++j) {
    const Coordinate& moved = *block[j];
    model.move(moved, 1);
    for (std::size_t i = 0; i < j; ++i) hessian[i][j] = hessian[j][i] = model.slope(*block[i]);
    hessian[j][j] = larger(model.slope(moved) + moved.l2, kLeastStiffness);
    model.move(moved, -1);
  }
  std::ranges::copy(saved, model.state().begin());
  return hessian;
}

/// Half of the Hessian is read off the columns, each entry from the shorter one.
std::uint64_t block_cost(std::size_t columns, std::uint64_t entries) {
  return columns * (entries + columns * columns / kDenseSpeedUp) / 4;
}

}  // namespace

std::uint64_t take_block_step(CurvatureModel& model, CoordinateList all, std::uint64_t budget) {
  std::vector<Coordinate*> block;
  std::ranges::copy_if(all, std::back_inserter(block), [](const Coordinate* at) {
    return at->gain > 0 && at->value != 0 && !at->limits.is_end(at->value);
  });
  const auto length = [](const Coordinate* at) { return at->column.size + kColumnOverhead; };
  std::ranges::stable_sort(block, std::greater<>(),
                           [&](const Coordinate* at) { return at->gain / static_cast<double>(length(at)); });
  std::size_t size = 0;
  std::uint64_t entries = 0;
  while (size < block.size() && block_cost(size, entries) < budget) entries += length(block[size++]);
  block.resize(size);
  std::ranges::stable_sort(block, {}, length);
  DenseLasso lasso{.hessian = block_hessian(model, block), .was_swept = true};
  for (const Coordinate* at : block) lasso.add(model.smooth_slope(*at), at->l1, at->value, at->limits);
  const std::vector<double> values = solve_dense_lasso(lasso, kBlockShare, [] { return false; });
  for (std::size_t i = 0; i < size; ++i) model.move(*block[i], values[i] - std::exchange(block[i]->value, values[i]));
  return block_cost(size, entries);
}

}  // namespace sparsefit
