#pragma once

#include "cli/output/chart.hpp"
#include "cli/output/output.hpp"

namespace sparsefit {

/// One offline page without scripts. The table's first row is its header.
std::string html_report(std::string_view title, std::string_view summary, const std::vector<Chart>& charts,
                        const Table& table);

}  // namespace sparsefit
