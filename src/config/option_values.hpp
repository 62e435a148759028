#pragma once

#include <string>
#include <vector>

#include "config/json.hpp"
#include "config/option_table.hpp"

namespace sparsefit {

/// An option's present value; null if it has none.
Json value_of(const OptionSpec& option, const Settings& settings);

/// Checks a value's type and range and stores it. `place` starts the message of a UsageError.
void set_value(const OptionSpec& option, const Json& value, const std::string& place, Settings& settings);

/// A flag's text as the value that a config would hold.
Json value_from_text(const OptionSpec& option, const std::vector<std::string>& texts);

/// "a number above 0", "one of auto, scan, sort".
std::string describe_values(const OptionSpec& option);

}  // namespace sparsefit
