#pragma once

#include "data/dataset.hpp"
#include "io/libsvm/row_parser.hpp"

namespace sparsefit {

/// Fills `rows` as parsing the text of the rows [begin, end) would, so that a binary file can go wherever text can.
void copy_as_parsed(const Dataset& data, std::size_t begin, std::size_t end, bool as_lists, ParsedRows& rows);

}  // namespace sparsefit
