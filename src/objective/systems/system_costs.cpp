#include "objective/systems/system_costs.hpp"

#include "objective/systems/block_hessian.hpp"

namespace sparsefit {
namespace {

/// Beyond this, the dense system's few matrices take hundreds of megabytes.
constexpr std::size_t kMostDenseParameters = 2000;
/// Dense matrices may take as much memory as the data, or this much.
constexpr double kFreeBytes = 1e8;

}  // namespace

double dense_system_cost(const Problem& problem) {
  if (problem.rows().parameter_count() > kMostDenseParameters) return INFINITY;
  const auto size = static_cast<double>(problem.rows().parameter_count());
  const double hessian =
      problem.outputs() == 1
          ? BlockHessian::cost(problem, size, static_cast<double>(problem.data().total_nonzeros), Fidelity::exact)
          : BlockHessian::cost_of_classes(problem, size, Fidelity::exact);
  return hessian + CholeskyFactor::cost(size);
}

double block_system_passes(const Problem& problem, std::size_t features) {
  if (features > kMostBlockFeatures + 1) return INFINITY;
  const auto size = static_cast<double>(features);
  const double share = smaller(size / larger(static_cast<double>(problem.features()), 1), 1);
  const double entries = share * static_cast<double>(problem.data().total_nonzeros);
  return (BlockHessian::cost(problem, size, entries, Fidelity::exact) + CholeskyFactor::cost(size)) /
         pass_cost(problem);
}

double room_for_dense_numbers(const Problem& problem) {
  return smaller(larger(kFreeBytes, static_cast<double>(problem.rows().matrix.bytes())), problem.spare_bytes() / 2) /
         sizeof(double);
}

}  // namespace sparsefit
