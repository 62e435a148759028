#pragma once

#include "config/settings.hpp"
#include "io/survey/table_plan.hpp"

namespace sparsefit {

// The options of tables, as the readers take them. Both throw UsageError for a value of the wrong form.

Dialect dialect_of(const Settings& settings);
TableRequest table_request(const Settings& settings);

}  // namespace sparsefit
