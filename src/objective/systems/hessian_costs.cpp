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
/// A row's loss and its bookkeeping cost as much as so many entries.
constexpr double kEntriesPerRow = 8;
/// Several classes share an entry's index and value, and fill vectors.
constexpr double kFurtherClassShare = 0.4;

/// Of reading every row once, as entries or as cells. It goes by the totals alone, so that every layout of a matrix and
/// every rank gets the same plan.
double reading_cost(const Problem& problem) {
  return smaller(kSparseEntryCost * static_cast<double>(problem.data().total_nonzeros),
                 kDenseCellCost * static_cast<double>(problem.data().total_rows * problem.features()));
}

double both_products(const Problem& problem, double reading) {
  const auto classes = static_cast<double>(problem.outputs());
  return 2 * reading * (1 + kFurtherClassShare * (classes - 1)) +
         kSparseEntryCost * kEntriesPerRow * static_cast<double>(problem.data().total_rows) * classes;
}

}  // namespace

double sample_size(double features, Fidelity fidelity) {
  if (fidelity == Fidelity::exact) return INFINITY;
  constexpr std::array kRowsPerColumn{kRoughRowsPerColumn, kCloseRowsPerColumn, kFineRowsPerColumn};
  return larger(features * kRowsPerColumn[static_cast<std::size_t>(fidelity)], kLeastSample);
}

double cost_by_pairs(const Problem& problem, double entries) {
  const auto rows = static_cast<double>(problem.data().total_rows);
  return reading_cost(problem) + rows * pairs_cost(entries / larger(rows, 1) + 1);
}

double cost_by_panels(const Problem& problem, double features, double drawn, Fidelity fidelity) {
  const auto rows = static_cast<double>(problem.data().total_rows);
  return smaller(rows, drawn) *
         (reading_cost(problem) / larger(rows, 1) + panel_cost(features, precision_of(fidelity)));
}

double cost_by_class_pairs(const Problem& problem, double parameters, Fidelity fidelity) {
  const auto classes = static_cast<double>(problem.outputs());
  const auto rows = static_cast<double>(problem.data().total_rows);
  const double features = smaller(2 * parameters / classes, static_cast<double>(problem.features()));
  const double drawn = larger(2 * sample_size(features, fidelity) / classes, kLeastPairSample);
  // Only for all features are the entries known.
  const bool has_all = features == static_cast<double>(problem.features());
  const double of_pair =
      smaller(cost_by_panels(problem, features, drawn, Fidelity::exact),
              has_all ? cost_by_pairs(problem, static_cast<double>(problem.data().total_nonzeros)) : INFINITY);
  return classes * (classes - 1) / 2 * (kEntriesPerRow * rows + of_pair + kCopiedCellCost * 4 * features * features);
}

double cost_by_all_classes(const Problem& problem, double parameters) {
  const auto classes = static_cast<double>(problem.outputs());
  return cost_by_panels(problem, parameters, INFINITY, Fidelity::exact) +
         2 * classes * cost_by_panels(problem, parameters / classes, INFINITY, Fidelity::exact);
}

double pass_cost(const Problem& problem) {
  return both_products(problem, kSparseEntryCost * static_cast<double>(problem.data().total_nonzeros));
}

double fastest_pass_cost(const Problem& problem) { return both_products(problem, reading_cost(problem)); }

}  // namespace sparsefit
