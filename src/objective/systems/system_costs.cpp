#include "objective/systems/system_costs.hpp"

#include "objective/systems/block_hessian.hpp"

namespace sparsefit {
namespace {

/// Beyond this, the dense system's few matrices take hundreds of megabytes.
constexpr std::size_t kMostDenseParameters = 2000;
/// Dense matrices may take as much memory as the data, or this much.
constexpr double kFreeBytes = 1e8;

}  // namespace

double dense_system_passes(const Problem& problem) {
  if (problem.rows().parameter_count() > kMostDenseParameters) return INFINITY;
  // A pair of entries adds a square of classes, whose rows cost what an entry's classes do in a pass.
  const double pairs = static_cast<double>(problem.outputs()) * class_width(problem) *
                       cost_by_pairs(problem, static_cast<double>(problem.data().total_nonzeros));
  return (pairs + CholeskyFactor::cost(static_cast<double>(problem.rows().parameter_count()))) / pass_cost(problem);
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
