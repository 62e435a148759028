#pragma once

#include <span>

#include "runtime/cluster.hpp"

namespace sparsefit {

/// The labels' median distance from their median, by weight and over all ranks. Labels at the median do not count, so
/// a mass of zeros still leaves a spread. It is 1 if all labels are equal.
double label_spread(Cluster& cluster, std::span<const double> labels, std::span<const double> weights);

}  // namespace sparsefit
