#pragma once

#include "data/dataset.hpp"
#include "runtime/cluster.hpp"

namespace sparsefit {

/// Counts with their fitted means. The weights add up to 1 over all ranks.
struct FittedCounts {
  std::span<const double> counts, means, weights;
};

struct ThetaEstimate {
  double theta = 1;
  double gain = 0;          ///< about what the mean log-likelihood has gained since the start
  bool is_poisson = false;  ///< the likelihood still rises at a θ so large that it adds no variance
};

/// The negative binomial's θ with the greatest likelihood at these means. Collective.
ThetaEstimate estimate_theta(Cluster& cluster, const FittedCounts& rows, double start);

}  // namespace sparsefit
