#pragma once

#include "config/settings.hpp"
#include "data/dataset.hpp"
#include "runtime/cluster.hpp"
#include "terms/encoding.hpp"

namespace sparsefit {

/// Replaces the loss auto by the one that the labels call for, with its reason. Refuses whole numbers that may be
/// classes or a quantity, and shares as classes. The encoding is null unless the data is a table. Collective.
void choose_loss(Cluster& cluster, const Dataset& data, const Encoding* encoding, Settings& settings);

/// "logistic, for 5 classes".
std::string describe_loss(const Settings& settings, const Dataset& data);

}  // namespace sparsefit
