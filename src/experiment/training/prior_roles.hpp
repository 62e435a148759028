#pragma once

#include "config/settings.hpp"
#include "data/dataset.hpp"
#include "model/model.hpp"
#include "runtime/cluster.hpp"

// An update means what its prior meant: each role carries over, or is asked for.
namespace sparsefit {

/// Fills what the settings leave open with the prior's: the loss and its parameter, the scheme, the positive class.
void inherit_objective(const Model& prior, Settings& settings);

/// Refuses a column whose new duty would come on top of its role in the prior. Reads no data.
void check_new_duties(const Model& prior, const Settings& settings);

/// Refuses data that lacks the prior's offsets, weights or groups. Collective.
void check_roles_are_filled(Cluster& cluster, const Model& prior, const Settings& settings, const Dataset& data);

}  // namespace sparsefit
