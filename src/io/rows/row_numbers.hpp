#pragma once

#include <string>

#include "data/dataset.hpp"
#include "io/table/table_reading.hpp"

// Files with one number per row of the data.
namespace sparsefit {

/// Multiplies the rows' weights by those in the file.
void apply_row_weights(const std::string& path, Dataset& data);

void apply_offsets(const std::string& path, Dataset& data);

Buffer<std::int16_t> read_folds(const std::string& path, const Dataset& data);

/// For rows that are streamed: the caller checks the count with check_offset_count.
Buffer<double> read_offsets(const std::string& path);
void check_offset_count(const std::string& path, std::uint64_t offsets, std::uint64_t rows,
                        const std::string& data_name);

/// For a converted table, whose offsets are the logs of its exposures.
void weigh_by_exposure(const TableReading& table, Dataset& data);

}  // namespace sparsefit
