#pragma once

#include <span>

#include "backend/adam/adam_engine.hpp"
#include "runtime/cluster.hpp"

namespace sparsefit {

/// A row-sparse gradient in someone else's arrays.
struct GradientView {
  std::span<const std::uint32_t> columns, occurrences;
  std::span<const double> sums;
};

/// The sum of every rank's gradient, in rank order; `totals`, the intercepts' part, is summed in place.
/// Only the touched features travel.
RowSparseGradient exchange_gradients(Cluster& cluster, const GradientView& own, std::span<double> totals);

}  // namespace sparsefit
