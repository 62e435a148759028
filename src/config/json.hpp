#pragma once

#include <nlohmann/json.hpp>
#include <string>

namespace sparsefit {

using Json = nlohmann::ordered_json;

/// Reads a small JSON object. Throws UsageError for bad syntax, with line and column, and for a repeated key.
Json read_json_object(const std::string& path);

/// A number, or a string if some JSON readers would round it.
Json id_to_json(std::uint64_t id);

/// Text that is not UTF-8, as a path may be, gets replacement characters instead of failing.
std::string dump_json(const Json& value, int indent = -1);

}  // namespace sparsefit
