#pragma once

#include "api/reading/data_options.hpp"
#include "io/rows/row_stream.hpp"
#include "io/survey/table_plan.hpp"
#include "model/model.hpp"

// From what a user asks to what the readers take.
namespace sparsefit {

TableRequest table_request(const TableOptions& table, const TextOptions& text = {});

/// For rows without an encoding.
ReadOptions read_options(const DataOptions& options);

/// For the files that a model is made from: with a binary file's own encoding, with one that is learnt now from
/// tables, or with none. A prior's encoding is carried on. The cluster's ranks share the rows.
ReadOptions plan_reading(const std::vector<std::string>& paths, const DataOptions& options, Observer& observer,
                         Cluster* cluster = &Cluster::alone(), bool keeps_rows = true);

/// For the rows that a model scores.
ReadOptions reading_for(const Model& model, const DataOptions& options);

/// For messages.
std::string name_of_rows(const std::vector<std::string>& paths, const DataOptions& options);

/// See TableReading::exposure_power.
double exposure_power_of(const Loss& loss, const Encoding& encoding);

}  // namespace sparsefit
