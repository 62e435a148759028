#pragma once

#include "objective/problem/problem.hpp"

namespace sparsefit {

/// How closely a block must match the Hessian.
enum class Fidelity : std::uint8_t {
  rough,  ///< for a preconditioner: floats, and a sample of a few rows per column
  close,  ///< for a model that is minimised: doubles, and a larger sample
  fine,   ///< for the last steps: a sample so large that it has all rows that matter
  exact,
};

inline Precision precision_of(Fidelity fidelity) {
  return fidelity == Fidelity::rough ? Precision::floats : Precision::doubles;
}

/// The rows that a block of so many features is made from.
double sample_size(double features, Fidelity fidelity);
/// Fewer rows for a pair of classes would save next to nothing.
constexpr double kLeastPairSample = 400;

// Costs are in the unit of kSparseEntryCost.

/// One forward and one backward product: on sparse rows, which is how work is counted, and on the fastest layout.
double pass_cost(const Problem& problem);
double fastest_pass_cost(const Problem& problem);
/// A block whose columns have so many entries, added up pair by pair.
double cost_by_pairs(const Problem& problem, double entries);
/// A block from dense products over so many rows.
double cost_by_panels(const Problem& problem, double features, double drawn, Fidelity fidelity);
/// A block over several classes: from a sample per pair of classes, or from one product over all rows.
double cost_by_class_pairs(const Problem& problem, double parameters, Fidelity fidelity);
double cost_by_all_classes(const Problem& problem, double parameters);

}  // namespace sparsefit
