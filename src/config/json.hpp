#pragma once

#include <string>

#include "io/text/json.hpp"

namespace sparsefit {

/// Reads a small JSON object. Throws UsageError for bad syntax, with line and column, and for a repeated key.
Json read_json_object(const std::string& path);

}  // namespace sparsefit
