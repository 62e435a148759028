#pragma once

#include <functional>
#include <string>
#include <string_view>

// A message names an option by its key between these marks, as in "Raise ‹max_iterations›." Each front end spells it.
namespace sparsefit {

std::string marked(std::string_view key);

/// Replaces each marked key by what `spell` makes of it. If that is empty, the text stays.
std::string spell_options(std::string_view message, const std::function<std::string(std::string_view key)>& spell);

}  // namespace sparsefit
