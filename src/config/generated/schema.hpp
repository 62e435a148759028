#pragma once

#include "config/json.hpp"

namespace sparsefit {

/// The JSON Schema of a training config.
Json config_schema();
/// The same with "grid" and "runs".
Json experiment_schema();

}  // namespace sparsefit
