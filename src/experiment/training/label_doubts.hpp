#pragma once

#include "data/dataset.hpp"
#include "runtime/context.hpp"
#include "spec/options.hpp"

namespace sparsefit {

/// Warns if two codes, such as 011 and 11, became one class.
void warn_of_merged_labels(const LabelSet& labels, Observer& observer);

/// Warns of labels that can be fitted as classes, but were probably not meant as those: merged codes, two spellings
/// of one class, or a regression target. Collective.
void warn_of_doubtful_classes(const Context& context, const Dataset& data, const FitOptions& options);

}  // namespace sparsefit
