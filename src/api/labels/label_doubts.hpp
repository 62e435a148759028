#pragma once

#include "data/dataset.hpp"
#include "runtime/context.hpp"

namespace sparsefit {

/// Warns if two codes, such as 011 and 11, became one class.
void warn_of_merged_labels(const LabelSet& labels, Observer& observer);

/// Warns of classes that were probably not meant: merged codes, or two spellings of one class. Collective.
void warn_of_doubtful_classes(const Context& context, const Dataset& data);

}  // namespace sparsefit
