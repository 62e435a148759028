#pragma once

#include <span>
#include <string>
#include <string_view>

namespace sparsefit {

/// A sentence, after a space, on what to write instead of an unknown flag, key, value or command: our name for what
/// LIBLINEAR or scikit-learn calls so, or else a near candidate between `quotes`. Empty if there is neither.
std::string advice_on_unknown(std::string_view name, std::span<const std::string_view> candidates,
                              std::string_view quotes = "");

}  // namespace sparsefit
