#pragma once

#include "io/rows/row_stream.hpp"
#include "io/survey/table_plan.hpp"

namespace sparsefit {

/// Reads the tables to learn their encoding, and returns how to read them with it. No feature depends on a target's
/// value. Logs how each column was understood.
TableReading survey_tables(const Sources& sources, const TableRequest& request, const ReadOptions& options,
                           Observer& observer);

}  // namespace sparsefit
