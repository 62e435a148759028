#pragma once

#include <string>

namespace sparsefit {

std::string man_page();
std::string bash_completion();
std::string zsh_completion();
std::string fish_completion();

}  // namespace sparsefit
