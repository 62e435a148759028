#pragma once

#include "config/json.hpp"
#include "config/option_table.hpp"

// The texts that derive from the tables of commands and options.
namespace sparsefit {

/// "-o, --output FILE".
std::string flag_synopsis(const OptionSpec& option);
/// The help, with the choices and the default.
std::string option_help(const OptionSpec& option);
/// Puts a backslash before each of the `special` characters.
std::string escaped(std::string_view text, std::string_view special);

/// The Markdown page of all commands and options.
std::string reference_page();

/// The JSON Schema of a training config.
Json config_schema();
/// The same with "grid" and "runs".
Json experiment_schema();

std::string man_page();
std::string bash_completion();
std::string zsh_completion();
std::string fish_completion();

}  // namespace sparsefit
