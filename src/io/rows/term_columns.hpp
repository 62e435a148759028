#pragma once

#include "design/layouts.hpp"
#include "io/rows/row_stream.hpp"

namespace sparsefit {

/// The levels as bands, and the well-filled columns dense.
Arrangement arrangement_of(const Encoding& encoding, const Dataset& data, std::span<const TermColumns> terms,
                           std::vector<std::uint32_t> emptied = {});

/// Tells the sparse rows of a table their terms. If they are many, and twice their size fits in memory, the levels
/// become bands and the well-filled numbers dense; a table that is mostly text stays as it is. True if so, and then
/// the entries of the old rows are gone. Collective.
bool arrange_by_terms(const ReadOptions& options, Dataset& data);

}  // namespace sparsefit
