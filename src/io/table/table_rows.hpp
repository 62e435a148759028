#pragma once

#include "io/rows/row_stream.hpp"

namespace sparsefit {

/// stream_rows for tables, with the options' encoding. Levels that it lacks count as 0, and one message names their
/// columns.
void stream_tables(const std::vector<std::string>& paths, const ReadOptions& options, Observer& observer,
                   const WindowHandler& prepare, const WindowHandler& consume);

}  // namespace sparsefit
