#include "objective/systems/newton_system.hpp"

#include <cmath>

namespace sparsefit {
namespace {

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
  return (rows * row_length * row_length / 2 + std::pow(parameters, 3) / 20) / pass_work(problem);
}

bool prefers_dense_newton(const Problem& problem) {
  // Conjugate gradients take tens of passes per step. A factorisation of a few milliseconds is always worth its safety.
  const double passes = dense_newton_passes(problem);
  return passes < 30 || passes * pass_work(problem) < 3e6;
}

}  // namespace sparsefit
