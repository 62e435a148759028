#include "solvers/coordinate/extrapolation.hpp"

#include <Eigen/Cholesky>

#include "backend/cpu/arrays/vector_kernels.hpp"

namespace sparsefit {
namespace {

/// After so many, a full sweep should choose the weights again.
constexpr int kCycles = 4;
/// Added to the diagonal, as a share of it, so that steps that repeat exactly still give a mixture.
constexpr double kRidge = 1e-13;

}  // namespace

std::array<double, ExtrapolatedSweeps::kDepth> ExtrapolatedSweeps::mixture(CoordinateList chosen) const {
  using Shares = Eigen::Matrix<double, kDepth, 1>;
  Eigen::Matrix<double, kDepth, kDepth> products = Eigen::Matrix<double, kDepth, kDepth>::Zero();
  for (std::size_t at = 0; at < chosen.size(); ++at) {
    Shares steps;
    for (std::size_t age = 0; age < kDepth; ++age)
      steps.data()[age] = iterates_[age + 1].values[at] - iterates_[age].values[at];
    products.noalias() += chosen[at]->curvature * steps * steps.transpose();
  }
  products.diagonal() *= 1 + kRidge;
  const Shares unscaled = products.ldlt().solve(Shares::Ones());
  std::array<double, kDepth> shares{};
  Shares::Map(shares.data()) = unscaled / unscaled.sum();
  return shares;
}

void ExtrapolatedSweeps::jump(CurvatureModel& model, CoordinateList chosen) {
  const auto shares = mixture(chosen);
  if (!std::ranges::all_of(shares, [](double share) { return std::isfinite(share); })) return;
  const double before = model.penalised_value(chosen);
  std::array<Term, kDepth> terms{};
  for (std::size_t age = 0; age < kDepth; ++age) terms[age] = {shares[age], iterates_[age + 1].state};
  cpu::combine(terms, model.state());
  for (std::size_t at = 0; at < chosen.size(); ++at) {
    Coordinate& coordinate = *chosen[at];
    double mixed = 0;
    for (std::size_t age = 0; age < kDepth; ++age) mixed += shares[age] * iterates_[age + 1].values[at];
    // A weight may not change sides: past zero, the penalty bends and the extrapolation knows nothing.
    const bool crosses = coordinate.l1 > 0 && mixed != 0 && !(mixed * coordinate.value > 0);
    coordinate.value = coordinate.trusted(crosses ? 0 : mixed);
    if (coordinate.value != mixed) model.move(coordinate, coordinate.value - mixed);
  }
  if (!(model.penalised_value(chosen) < before)) iterates_.back().restore(model, chosen);
}

void ExtrapolatedSweeps::run(Sweeper& sweeper, CoordinateList chosen, double enough) {
  for (int cycle = 0; cycle < kCycles; ++cycle) {
    iterates_[0].take_values(chosen);
    for (std::size_t age = 1; age <= kDepth; ++age) {
      if (sweeper.should_stop() || sweeper.sweep(chosen) <= enough) return;
      iterates_[age].take(sweeper.model(), chosen);
    }
    jump(sweeper.model(), chosen);
  }
}

}  // namespace sparsefit
