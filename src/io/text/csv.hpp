#pragma once

#include <string>
#include <vector>

namespace sparsefit {

/// Text that a spreadsheet would run as a formula gets a leading apostrophe; numbers do not.
std::string csv_cell(std::string_view cell);
std::string csv_line(const std::vector<std::string>& cells);

}  // namespace sparsefit
