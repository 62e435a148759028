#pragma once

#include <string>
#include <vector>

#include "core/dataset.hpp"
#include "core/observer.hpp"
#include "io/row_stream.hpp"

namespace sparsefit {

/// Reads libsvm files into one CSR matrix with compacted feature ids.
Dataset read_dataset(const std::vector<std::string>& paths, const ReadOptions& options, Observer& observer);

/// Multiplies the rows' weights by those in a file of one number per line.
void apply_row_weights(const std::string& path, Dataset& data);

}  // namespace sparsefit
