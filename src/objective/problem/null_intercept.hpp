#pragma once

#include "backend/backend.hpp"

namespace sparsefit {

/// The weighted sums over the rows of all ranks for a model with one output and no weights.
struct InterceptSums : LossSums {
  double intercept = 0;
  double slope_square = 0;
};

InterceptSums sums_at_intercept(Cluster& cluster, const RowFacts& rows, double intercept);

/// The same at the intercept with the least loss, searched from `guess`.
InterceptSums fit_intercept(Cluster& cluster, const RowFacts& rows, double guess);

}  // namespace sparsefit
