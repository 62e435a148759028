#include "solvers/coordinate/sweeps/block_step.hpp"

#include <cmath>

#include "linalg/held_newton.hpp"

namespace sparsefit {
namespace {

/// Added to the diagonal, as a share of it. Dependent columns then give a long step, and the inverse keeps six digits.
constexpr double kRidge = 1e-10;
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

}  // namespace

std::uint64_t block_step_cost(std::size_t columns, std::uint64_t entries) {
  // Half of the Hessian is read off the columns, each entry from the shorter one.
  return columns * (entries + columns * columns / kDenseSpeedUp) / 4;
}

void take_block_step(CurvatureModel& model, std::span<Coordinate*> block) {
  if (block.size() < 2) return;
  // Each entry of the Hessian then reads the shorter of its two columns.
  std::ranges::stable_sort(block, {}, [](const Coordinate* at) { return at->column.size; });
  const SymmetricMatrix hessian = block_hessian(model, block);
  const auto piece_of = [](const Coordinate* at) {
    return smooth_piece(at->value, at->l1, {at->trusted(-INFINITY), at->trusted(INFINITY)});
  };
  Box box;
  for (const Coordinate* at : block) {
    box.gradient.push_back(model.smooth_slope(*at) + std::copysign(at->l1, at->value));
    box.lowest.push_back(piece_of(at).lower - at->value);
    box.highest.push_back(piece_of(at).upper - at->value);
  }
  CholeskyFactor factor(hessian, kRidge);
  const std::vector<double> step = follow_newton(factor, box, block.size()).step;
  double change = 0;
  for (std::size_t i = 0; i < step.size(); ++i)
    change += step[i] * (box.gradient[i] + 0.5 * dot(hessian[i], step.data(), step.size()));
  if (!(change < 0)) return;
  for (std::size_t i = 0; i < step.size(); ++i) {
    model.move(*block[i], step[i]);
    block[i]->value = step_within(piece_of(block[i]), block[i]->value, step[i]);
  }
}

}  // namespace sparsefit
