#pragma once

#include <string_view>

#include "data/dataset.hpp"
#include "runtime/observer.hpp"

namespace sparsefit {

/// Warns if the data named `name` seems to count its features from 0 and the training data from 1, or the reverse.
void warn_of_shifted_ids(IdRange trained, IdRange seen, std::string_view name, Observer& observer);

}  // namespace sparsefit
