#pragma once

#include "io/table/table_plan.hpp"

namespace sparsefit {

/// Reads the tables to learn their encoding, and returns how to read them with it. No feature depends on the target.
/// Logs how each column was understood.
TableReading survey_tables(const std::vector<std::string>& paths, const TableRequest& request,
                           const ReadOptions& options, Observer& observer);

}  // namespace sparsefit
