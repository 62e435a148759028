#pragma once

#include "additive/shapes/placed_axis.hpp"
#include "runtime/observer.hpp"
#include "spec/options.hpp"

namespace sparsefit {

/// What the options make of a table's columns. It depends only on the rows that have a weight, and on no label.
struct ShapePlan {
  std::vector<Shape> shapes;                                 ///< the curves; or all curves and pairs of a prior
  std::vector<std::shared_ptr<const PlacedAxis>> pair_axes;  ///< from which pairs may be made
};

/// Throws UsageError for a name that is no number or date, and for rules that a curve could not keep.
ShapePlan plan_shapes(const Dataset& data, const Encoding& encoding, const FitOptions& options, Observer& observer);

}  // namespace sparsefit
