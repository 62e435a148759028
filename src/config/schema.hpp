#pragma once

#include "config/json.hpp"

namespace sparsefit {

/// The JSON Schema of a training config.
Json config_schema();

}  // namespace sparsefit
