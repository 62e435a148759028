#pragma once

#include <string>
#include <string_view>
#include <vector>

#include "config/json.hpp"

namespace sparsefit {

/// Writes to standard output. Throws InputError if that fails.
void print(std::string_view text);
void print_json(const Json& value);

using Table = std::vector<std::vector<std::string>>;

/// Left-aligned columns of printable text.
std::string format_table(const Table& table);

/// A JSON scalar as people read it: six digits, and "-" for null.
std::string format_value(const Json& value);

/// One row per field of a flat object.
Table field_rows(const Json& object);

/// A header and a row per object, for a list of objects with the same fields.
Table list_table(const Json& objects);
/// Plain fields as one table, then each list of objects as a table of its own.
std::string format_facts(const Json& facts);

}  // namespace sparsefit
