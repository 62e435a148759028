#pragma once

#include "model/encoding.hpp"
#include "runtime/observer.hpp"

namespace sparsefit {

/// Logs a line per column, and warns of categories that were probably not meant as they are.
void report_columns(const Encoding& encoding, Observer& observer);

}  // namespace sparsefit
