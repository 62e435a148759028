#pragma once

#include <string>

#include "data/dataset.hpp"

namespace sparsefit {

bool is_binary_data(const std::string& path);

/// Maps the file and checks all of it. If it would not fit in `memory` bytes with a fit's arrays, the matrix is
/// paged, and from then on large arrays are kept in scratch files beside it. A `memory` of 0 is for reading it once.
Dataset open_binary_data(const std::string& path, std::uint64_t memory);

}  // namespace sparsefit
