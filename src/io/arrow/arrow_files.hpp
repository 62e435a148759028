#pragma once

#include "io/table/source.hpp"

namespace sparsefit {

/// A source for each file of these Parquet and Arrow tables, which may be folders. One is open at a time.
Sources arrow_files(const std::vector<std::string>& paths);

}  // namespace sparsefit
