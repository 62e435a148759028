#pragma once

#include "io/rows/row_stream.hpp"
#include "io/table/source.hpp"

namespace sparsefit {

/// Files of delimited text, in the options' dialect. If they will be `read_twice`, pipes are kept in scratch files.
Sources delimited_files(const std::vector<std::string>& paths, const ReadOptions& options, bool read_twice);

}  // namespace sparsefit
