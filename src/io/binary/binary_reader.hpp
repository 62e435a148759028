#pragma once

#include <string>

#include "data/dataset.hpp"
#include "design/paging.hpp"
#include "terms/encoding.hpp"

namespace sparsefit {

bool is_binary_data(const std::string& path);

/// Null unless it was converted from a table.
std::shared_ptr<const Encoding> encoding_of_binary(const std::string& path);
/// Throws InputError unless the file's features have this encoding. libsvm text has none.
void check_encoding_of(const std::string& path, const Encoding* expected);

/// Maps the file and checks all of it. If the planner pages it, the scratch files go beside it.
Dataset open_binary_data(const std::string& path, const StoragePlanner& plan_storage);

}  // namespace sparsefit
