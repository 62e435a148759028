#pragma once

#include "api/reading/training_data.hpp"

namespace sparsefit {

/// Gives the rows the classes 0 and 1 if their labels are shares of those: if the table has trials or, where the
/// options take shares, if the labels look like them and the rows have weights. Collective.
void recognise_shares(Cluster& cluster, const DataOptions& options, TrainingData& data);

}  // namespace sparsefit
