#pragma once

#include <optional>
#include <string_view>

// Small files that people type, or save from a spreadsheet.
namespace sparsefit {

/// A number as a table may have it, perhaps quoted or infinite. Empty for one such as 1,000, whose comma may group
/// digits.
std::optional<double> parse_typed_number(std::string_view text);

/// Whether text that is no number is rather a title or a header than a missing or a mistyped value.
bool is_heading(std::string_view text);

}  // namespace sparsefit
