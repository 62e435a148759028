#pragma once

#include <string>
#include <vector>

#include "data/dataset.hpp"
#include "io/rows/row_stream.hpp"
#include "runtime/observer.hpp"

namespace sparsefit {

/// Reads libsvm files into one CSR matrix with compacted feature ids.
Dataset read_dataset(const std::vector<std::string>& paths, const ReadOptions& options, Observer& observer);

/// Multiplies the rows' weights by those in a file of one number per line.
void apply_row_weights(const std::string& path, Dataset& data);

}  // namespace sparsefit
