#pragma once

#include <string>
#include <variant>
#include <vector>

#include "config/settings.hpp"

namespace sparsefit {

struct Invocation {
  std::string command;
  std::vector<std::string> operands;
  Settings settings;  ///< defaults, then --config, then the flags
};

/// Gives the text to print instead, if the arguments ask for the help or the version. Throws UsageError.
std::variant<Invocation, std::string> parse_command_line(int argc, const char* const* argv);

}  // namespace sparsefit
