#include "objective/systems/newton_system.hpp"

#include <cmath>

namespace sparsefit {
namespace {

/// Cholesky takes a sixth of the cube, and runs over three times as fast as sparse products.
constexpr double kFactorSpeedUp = 20;
/// About what conjugate gradients take per step.
constexpr double kIterativePasses = 30;
/// A factorisation of a few milliseconds is always worth its safety.
constexpr double kFreeWork = 3e6;

/// Beyond this, the few dense matrices take hundreds of megabytes.
constexpr std::size_t kMostDenseParameters = 2000;

/// The cost of one pass, in multiplications; a row's loss counts as ten.
double pass_work(const Problem& problem) {
  return static_cast<double>((2 * problem.data().total_nonzeros + 10 * problem.data().total_rows) * problem.outputs());
}

}  // namespace

double dense_newton_passes(const Problem& problem) {
  if (problem.rows().parameter_count() > kMostDenseParameters) return INFINITY;
  const auto parameters = static_cast<double>(problem.rows().parameter_count());
  const auto rows = static_cast<double>(problem.data().total_rows);
  const double row_length =
      (static_cast<double>(problem.data().total_nonzeros) / rows + 1) * static_cast<double>(problem.outputs());
  return (rows * row_length * row_length / 2 + std::pow(parameters, 3) / kFactorSpeedUp) / pass_work(problem);
}

bool prefers_dense_newton(const Problem& problem) {
  const double passes = dense_newton_passes(problem);
  return passes < kIterativePasses || passes * pass_work(problem) < kFreeWork;
}

}  // namespace sparsefit
