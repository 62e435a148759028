#pragma once

#include "api/reading/data_options.hpp"
#include "config/settings.hpp"

namespace sparsefit {

/// All but the prior, which must be read. Throws UsageError for a value of the wrong form.
DataOptions data_options(const Settings& settings);

}  // namespace sparsefit
