#pragma once

#include "analysis/lanes/float_columns.hpp"

namespace sparsefit {

// Under L1 alone, equal columns can share their effect in any way, and held-out rows may tell the ways apart. As in a
// single fit, the rarest takes it all, and of those the first.

/// Leaves each column with the first of its features.
void keep_first_twins(FloatColumns& matrix);

/// The columns that must stay at zero, since they are multiples of such an heir in the rows that have a weight.
std::vector<std::uint32_t> disinherited_columns(const FloatColumns& matrix, std::span<const double> row_weights);

}  // namespace sparsefit
