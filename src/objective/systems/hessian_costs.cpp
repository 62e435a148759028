#include "objective/systems/hessian_costs.hpp"

#include <array>

#include "linalg/dense_kernels.hpp"

namespace sparsefit {
namespace {

/// With so many rows per column, a sampled block is within a factor of about 4, 1.8 or 1.2 of the whole.
constexpr double kRoughRowsPerColumn = 8;
constexpr double kCloseRowsPerColumn = 48;
constexpr double kFineRowsPerColumn = 400;
/// The sample never has fewer rows than this, which cost next to nothing and steady a small block.
constexpr double kLeastSample = 4000;
/// Writing and packing one cell of a panel, and adding one pair of entries to a place that is rarely in the cache.
constexpr double kCellCost = 1.5;
constexpr double kPairCost = 1;
/// A row's loss and its bookkeeping cost as much as so many entries.
constexpr double kEntriesPerRow = 8;
/// Several classes share an entry's index and value, and fill vectors.
constexpr double kFurtherClassShare = 0.4;

/// Of all ranks, as the passes are.
double all_entries(const Problem& problem) {
  const bool is_alone = problem.context().cluster.size() == 1;
  return static_cast<double>(is_alone ? problem.rows().matrix.nonzeros() : problem.data().total_nonzeros);
}

}  // namespace

double sample_size(double features, Fidelity fidelity) {
  if (fidelity == Fidelity::exact) return INFINITY;
  constexpr std::array kRowsPerColumn{kRoughRowsPerColumn, kCloseRowsPerColumn, kFineRowsPerColumn};
  return larger(features * kRowsPerColumn[static_cast<std::size_t>(fidelity)], kLeastSample);
}

double cost_by_pairs(const Problem& problem, double entries) {
  const auto rows = static_cast<double>(problem.data().total_rows);
  return kSparseEntryCost * all_entries(problem) + kPairCost * (entries + rows) * (entries / larger(rows, 1) + 1) / 2;
}

double cost_by_panels(const Problem& problem, double features, double drawn, Fidelity fidelity) {
  const auto rows = static_cast<double>(problem.data().total_rows);
  const double row_length = problem.rows().copies->suits_dense() ? 0 : all_entries(problem) / larger(rows, 1);
  const double product = kDenseProductCost * (fidelity == Fidelity::rough ? 0.5 : 1);
  return smaller(rows, drawn) * (kSparseEntryCost * row_length + features * (kCellCost + product * features / 2));
}

double cost_by_class_pairs(const Problem& problem, double parameters, Fidelity fidelity) {
  const auto classes = static_cast<double>(problem.outputs());
  const auto rows = static_cast<double>(problem.data().total_rows);
  const double features = smaller(2 * parameters / classes, static_cast<double>(problem.features()));
  const double drawn = larger(2 * sample_size(features, fidelity) / classes, kLeastPairSample);
  return classes * (classes - 1) / 2 *
         (kEntriesPerRow * rows + cost_by_panels(problem, features, drawn, Fidelity::exact) +
          kCellCost * 4 * features * features);
}

double cost_by_all_classes(const Problem& problem, double parameters) {
  const auto classes = static_cast<double>(problem.outputs());
  return cost_by_panels(problem, parameters, INFINITY, Fidelity::exact) +
         2 * classes * cost_by_panels(problem, parameters / classes, INFINITY, Fidelity::exact);
}

double class_width(const Problem& problem) {
  return 1 + kFurtherClassShare * static_cast<double>(problem.outputs() - 1);
}

double pass_cost(const Problem& problem) {
  const auto classes = static_cast<double>(problem.outputs());
  return kSparseEntryCost * (2 * static_cast<double>(problem.data().total_nonzeros) * class_width(problem) +
                             kEntriesPerRow * static_cast<double>(problem.data().total_rows) * classes);
}

}  // namespace sparsefit
