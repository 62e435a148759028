#pragma once

#include <string>
#include <string_view>
#include <utility>
#include <vector>

namespace sparsefit {

/// Parses "LABEL=WEIGHT,...", or nothing from empty text. Throws UsageError.
std::vector<std::pair<std::string, double>> parse_class_weights(std::string_view text);

}  // namespace sparsefit
