#pragma once

#include "runtime/observer.hpp"
#include "terms/encoding.hpp"

namespace sparsefit {

/// Logs a line per column, and warns of categories that were probably not meant as they are.
void report_columns(const Encoding& encoding, Observer& observer);

/// The line of the log for `count` spellings that were joined to others, such as this one to that level or class.
std::string describe_joined(std::string_view column, std::string_view spelling, std::string_view level,
                            std::size_t count, std::string_view noun);

}  // namespace sparsefit
