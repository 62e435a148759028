#include "solvers/coordinate/block_step.hpp"

#include <Eigen/Cholesky>

namespace sparsefit {
namespace {

/// Added to the diagonal, as a share of it. Dependent columns then give a long step, and the inverse keeps six digits.
constexpr double kRidge = 1e-10;

/// Minimise gᵀd + ½ dᵀHd with lowest ≤ d ≤ highest, a box that holds 0.
struct BoxProblem {
  Eigen::MatrixXd hessian;
  Eigen::VectorXd gradient, lowest, highest;
};

/// The state is linear in the move, so a unit move from a zero state gives a column of the Hessian.
Eigen::MatrixXd block_hessian(CurvatureModel& model, CoordinateList block) {
  const Buffer<double> saved(ConstSpan(model.state()));
  std::ranges::fill(model.state(), 0);
  Eigen::MatrixXd hessian(std::ssize(block), std::ssize(block));
  for (Eigen::Index j = 0; j < hessian.cols(); ++j) {
    const Coordinate& moved = *block.begin()[j];
    model.move(moved, 1);
    for (Eigen::Index i = 0; i < j; ++i) hessian(i, j) = hessian(j, i) = model.slope(*block.begin()[i]);
    hessian(j, j) = larger(model.slope(moved) + moved.l2, kLeastStiffness) * (1 + kRidge);
    model.move(moved, -1);
  }
  std::ranges::copy(saved, model.state().begin());
  return hessian;
}

BoxProblem box_problem(CurvatureModel& model, CoordinateList block) {
  const Eigen::Index size = std::ssize(block);
  BoxProblem problem{block_hessian(model, block), Eigen::VectorXd(size), Eigen::VectorXd(size), Eigen::VectorXd(size)};
  for (Eigen::Index i = 0; i < size; ++i) {
    const Coordinate& at = *block.begin()[i];
    problem.gradient[i] = model.smooth_slope(at) + std::copysign(at.l1, at.value);
    problem.lowest[i] = at.trusted(at.l1 > 0 && at.value > 0 ? 0 : -INFINITY) - at.value;
    problem.highest[i] = at.trusted(at.l1 > 0 && at.value < 0 ? 0 : INFINITY) - at.value;
  }
  return problem;
}

/// Follows the Newton direction; each variable that meets its bound stays there and leaves the inverse.
Eigen::VectorXd descend_in_box(const BoxProblem& problem) {
  const Eigen::Index size = problem.gradient.size();
  Eigen::VectorXd step = Eigen::VectorXd::Zero(size);
  const Eigen::LLT<Eigen::MatrixXd> factor(problem.hessian);
  if (factor.info() != Eigen::Success) return step;
  Eigen::MatrixXd inverse = factor.solve(Eigen::MatrixXd::Identity(size, size));
  Eigen::VectorXd direction = factor.solve(-problem.gradient);
  for (Eigen::Index round = 0; round < size; ++round) {
    const Eigen::VectorXd bound = (direction.array() < 0).select(problem.lowest, problem.highest);
    Eigen::Index blocked = 0;
    const double length =
        (direction.array() == 0).select(INFINITY, (bound - step).array() / direction.array()).minCoeff(&blocked);
    if (length >= 1) return step + direction;
    step += length * direction;
    step[blocked] = bound[blocked];
    const Eigen::VectorXd column = inverse.col(blocked);
    const Eigen::VectorXd shares = column / column[blocked];
    direction = (1 - length) * (direction - direction[blocked] * shares);
    inverse.noalias() -= shares * column.transpose();
    inverse.row(blocked).setZero();
  }
  return step;
}

}  // namespace

std::uint64_t block_step_cost(std::size_t columns, std::uint64_t entries) {
  // Half of the Hessian is read off the columns, and its dense algebra runs about four times as fast as a sweep.
  return columns * (entries + columns * columns) / 4;
}

void take_block_step(CurvatureModel& model, std::span<Coordinate*> block) {
  if (block.size() < 2) return;
  // Each entry of the Hessian then reads the shorter of its two columns.
  std::ranges::stable_sort(block, {}, [](const Coordinate* at) { return at->column.size; });
  const BoxProblem problem = box_problem(model, block);
  const Eigen::VectorXd step = descend_in_box(problem).cwiseMax(problem.lowest).cwiseMin(problem.highest);
  if (!(step.dot(problem.gradient + 0.5 * problem.hessian * step) < 0)) return;
  for (Eigen::Index i = 0; i < step.size(); ++i) {
    model.move(*block.begin()[i], step[i]);
    block.begin()[i]->value += step[i];
  }
}

}  // namespace sparsefit
