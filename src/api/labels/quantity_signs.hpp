#pragma once

#include "data/dataset.hpp"
#include "runtime/cluster.hpp"

namespace sparsefit {

/// Whether labels of three or more whole numbers rather measure or count something than number classes. Collective.
bool looks_like_a_quantity(Cluster& cluster, const Dataset& data);

/// Collective.
std::vector<double> rows_per_class(Cluster& cluster, const Dataset& data);

}  // namespace sparsefit
