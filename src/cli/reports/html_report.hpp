#pragma once

#include "cli/output/output.hpp"
#include "cli/reports/chart.hpp"

namespace sparsefit {

/// One offline page without scripts. A table's first row is its header.
std::string html_report(std::string_view title, std::string_view summary, const std::vector<Chart>& charts,
                        const std::vector<Table>& tables);

}  // namespace sparsefit
