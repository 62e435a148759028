#pragma once

#include "api/training/training.hpp"

namespace sparsefit {

/// The HTML report of a fit: a table's effects in order of importance, or else how the gap fell. `more` ends its first
/// paragraph.
std::string model_page(const TrainingData& data, const Training& training, const std::string& more = "");

}  // namespace sparsefit
