#pragma once

#include <optional>
#include <string>
#include <vector>

#include "config/settings.hpp"

namespace sparsefit {

struct Invocation {
  std::string command;
  std::vector<std::string> operands;
  Settings settings;  ///< defaults, then --config, then the flags
};

/// Empty after printing the help or the version. Throws UsageError.
std::optional<Invocation> parse_command_line(int argc, const char* const* argv);

}  // namespace sparsefit
