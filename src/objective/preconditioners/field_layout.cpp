#include "objective/preconditioners/field_layout.hpp"

#include <cmath>

#include "objective/systems/block_hessian.hpp"
#include "objective/systems/system_costs.hpp"

namespace sparsefit {
namespace {

/// Nested fields cost conjugate gradients hundreds of products, so their cure may cost this many passes.
constexpr double kMostFieldSetupPasses = 60;
/// With one large field the solve is exact, and so saves all products.
constexpr double kMostExactPasses = 240;
/// A level's rows lie far apart, so each is a cache miss.
constexpr double kRowCost = 20;

/// Of a core of the first `small` fields, in passes; infinite if there is no room for it.
double setup_passes(const Problem& problem, std::span<const Field> fields, std::size_t small) {
  const auto rows = static_cast<double>(problem.data().total_rows);
  double size = 1;
  double entries = 0;
  for (const Field& field : fields.first(small)) {
    size += static_cast<double>(field.columns.size());
    entries += static_cast<double>(field.entries);
  }
  const auto classes = static_cast<double>(problem.outputs());
  const auto large = static_cast<double>(fields.size() - small);
  const double setup = BlockHessian::cost(problem, size, entries, Fidelity::exact) +
                       large * (kRowCost * rows + kSparseEntryCost * entries + CholeskyFactor::cost(size));
  const double numbers = (classes * (large + 1) + 1) * size * size + classes * large * entries / 2;
  return numbers <= room_for_dense_numbers(problem) ? classes * setup / pass_cost(problem) : INFINITY;
}

/// About what a solve takes without a core: the root of the commonest level's curvature over its penalty's.
double passes_without_core(const Problem& problem, const Penalty& penalty, std::span<const Field> fields) {
  double stiffness = 0;
  for (const Field& field : fields) {
    for (const std::uint32_t j : field.columns) {
      const double unit = problem.ridge_unit(j);
      if (field.columns.size() > 1 && unit > 0)
        stiffness = larger(stiffness, problem.moments(j).mean_square() / (unit * unit));
    }
  }
  return penalty.l2 > 0 ? std::sqrt(problem.targets().null_curvature * stiffness / penalty.l2) : INFINITY;
}

std::size_t count_small(const Problem& problem, const Penalty& penalty, std::span<const Field> fields) {
  // A core pays by holding the fields that others nest in. One that leaves most of them out only costs.
  for (std::size_t small = fields.size() - 1; small > 0 && 2 * small >= fields.size(); --small) {
    const double passes = setup_passes(problem, fields, small);
    if (passes > (small + 1 == fields.size() ? kMostExactPasses : kMostFieldSetupPasses)) continue;
    return 2 * passes < passes_without_core(problem, penalty, fields) ? small : 0;
  }
  return 0;
}

}  // namespace

std::optional<FieldLayout> lay_out_fields(const Problem& problem, const Penalty& penalty) {
  const Design& matrix = problem.rows().matrix;
  FieldLayout layout;
  layout.columns = matrix.transposed();
  Cluster& cluster = problem.context().cluster;
  std::vector<Field> fields = find_fields(matrix, problem.data().features, cluster);
  if (fields.empty() || fields.back().columns.size() == 1) return std::nullopt;
  const auto small =
      static_cast<std::size_t>(cluster.of_leader(static_cast<double>(count_small(problem, penalty, fields))));
  if (small > 0) layout.setup_passes = cluster.of_leader(setup_passes(problem, fields, small));
  for (const Field& field : std::span(fields).first(small))
    layout.core.insert(layout.core.end(), field.columns.begin(), field.columns.end());
  std::ranges::sort(layout.core);
  layout.core.push_back(static_cast<std::uint32_t>(matrix.columns));
  layout.places = places_of(layout.core, matrix.columns);
  layout.large.assign(std::move_iterator(fields.begin() + static_cast<std::ptrdiff_t>(small)),
                      std::move_iterator(fields.end()));
  return layout;
}

}  // namespace sparsefit
