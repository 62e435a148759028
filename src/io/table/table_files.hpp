#pragma once

#include "io/rows/row_stream.hpp"
#include "io/table/source.hpp"

namespace sparsefit {

/// Delimited, Parquet and Arrow files, and folders of the last two, in the order given. If they will be `read_twice`,
/// pipes are kept in scratch files.
Sources table_files(const std::vector<std::string>& paths, const ReadOptions& options, bool read_twice);

}  // namespace sparsefit
