#pragma once

#include "io/frames/frame_source.hpp"
#include "python/arrays.hpp"

namespace sparsefit::python {

/// From a capsule of an Arrow stream, or from a tuple of the names, the number of rows and a function that gives a
/// column by its place. That is asked only for the `wanted` ones, or for all if there are none. A list of two such
/// tables gives the columns of both. The result must be dropped with the GIL held.
std::shared_ptr<const Frame> frame_from(const nb::object& table, std::span<const std::string> wanted);

}  // namespace sparsefit::python
