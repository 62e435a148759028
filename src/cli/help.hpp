#pragma once

#include <string>

#include "config/command_table.hpp"

namespace sparsefit {

std::string program_help();
std::string command_help(const CommandSpec& command);
std::string version_text();

}  // namespace sparsefit
