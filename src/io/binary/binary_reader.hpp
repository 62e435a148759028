#pragma once

#include <string>

#include "data/dataset.hpp"
#include "data/paging.hpp"

namespace sparsefit {

bool is_binary_data(const std::string& path);

/// Maps the file and checks all of it. If the planner pages it, the scratch files go beside it.
Dataset open_binary_data(const std::string& path, const StoragePlanner& plan_storage);

}  // namespace sparsefit
