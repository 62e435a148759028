#pragma once

#include <optional>
#include <string>
#include <string_view>

namespace sparsefit {

/// What to write here for a flag, key, value or command that people know from LIBLINEAR or scikit-learn.
std::optional<std::string> foreign_advice(std::string_view name);

}  // namespace sparsefit
