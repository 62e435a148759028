#pragma once

#include "api/reading/data_options.hpp"
#include "model/model.hpp"
#include "runtime/cluster.hpp"

// A prior or a start, on new data. An update means what its prior meant: each role carries over, or is asked for.
namespace sparsefit {

/// The model with the feature ids of data with this encoding, which may be null.
std::shared_ptr<const Model> aligned(std::shared_ptr<const Model> model,
                                     const std::shared_ptr<const Encoding>& encoding);

/// Refuses a column whose new duty would come on top of its role in the prior. Reads no data.
void check_new_duties(const Model& prior, const TableOptions& table);

/// Refuses data that lacks the prior's offsets, weights or groups. Collective.
void check_roles_are_filled(Cluster& cluster, const DataOptions& options, const Dataset& data);

}  // namespace sparsefit
