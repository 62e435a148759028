#pragma once

#include <string>

#include "config/option_table.hpp"

namespace sparsefit {

/// The Markdown page of all commands and options.
std::string reference_page();

/// "-o, --output FILE".
std::string flag_synopsis(const OptionSpec& option);
/// The help, with the choices and the default.
std::string option_help(const OptionSpec& option);
/// The default as a user would type it; empty for switches and for options without one.
std::string default_text(const OptionSpec& option);

}  // namespace sparsefit
