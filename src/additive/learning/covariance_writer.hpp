#pragma once

#include "design/gram.hpp"
#include "model/covariance.hpp"
#include "objective/problem/problem.hpp"

namespace sparsefit {

/// Writes noise · H⁻¹ of a problem with one output as its model keeps it, in the user's units.
class CovarianceWriter {
 public:
  CovarianceWriter(const Problem& problem, double noise);

  /// `root` · `root`ᵀ is the inverse of the Hessian over these columns, each scaled and centred as it says.
  void set_core(std::span<const GramColumn> columns, const SymmetricMatrix& root);
  /// A column outside the core, with its entry of the diagonal's inverse.
  void add_other(std::size_t column, double reciprocal);
  /// `penalty_of` gives a column's. Null if some number has overflowed.
  std::shared_ptr<const Covariance> finish(const std::function<double(std::size_t)>& penalty_of);

  Covariance covariance;

 private:
  const Problem& problem_;
  double noise_;
};

}  // namespace sparsefit
