#pragma once

#include <cmath>
#include <cstdint>
#include <vector>

#include "data/dataset.hpp"

namespace sparsefit {

/// The covariance of the weights of a model with one output, in the form that gives the variance of a row's margin:
///
///     |Rᵀ (x − centres − Σ xⱼ · couplingⱼ)|² + Σ varianceⱼ · xⱼ²
///
/// Here x is the row in the core, R is upper triangular, and j runs over the other features. A curve or a pair counts
/// by its functions, which have the ids from kFirstFunctionId on.
struct Covariance {
  /// Among the core's ids, this stands for the constant 1.
  static constexpr std::uint64_t kConstant = kLargestExactInteger - 1;

  /// A row with none of a field's levels has an unseen one, of which only the penalty says anything.
  struct Unseen {
    IdRange levels;
    double variance;  ///< infinite without a penalty
  };

  std::vector<std::uint64_t> core, others;
  std::vector<double> centres;
  std::vector<double> root;  ///< row by row, from the diagonal on
  std::vector<double> variances;
  /// The couplings of the first of the others: where each ends, and its entries' places in the core and values.
  std::vector<std::uint64_t> coupling_ends, coupling_places;
  std::vector<double> couplings;
  std::vector<Unseen> unseen;
  double freedom = INFINITY;    ///< of Student's distribution
  bool is_approximate = false;  ///< it is good to about a tenth, so fewer digits are kept
};

}  // namespace sparsefit
