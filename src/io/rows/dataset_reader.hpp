#pragma once

#include <string>
#include <vector>

#include "data/dataset.hpp"
#include "io/rows/row_stream.hpp"
#include "runtime/observer.hpp"

namespace sparsefit {

/// Reads data files into one CSR matrix with compacted feature ids.
Dataset read_dataset(const std::vector<std::string>& paths, const ReadOptions& options, Observer& observer);

}  // namespace sparsefit
