#pragma once

#include "base/error.hpp"
#include "design/blocks.hpp"
#include "linalg/value_survey.hpp"

// The checks of arrays that a caller lends. Each throws InputError with the first place that is wrong. A matrix is
// either all sparse, or dense without gaps.
namespace sparsefit {

/// A row holds a column twice. Only a copy can have their sum.
struct RepeatedIndex : InputError {
  using InputError::InputError;
};

/// The offsets must ascend from 0, and the indices be columns of the matrix. Only then may its rows be visited.
void check_indices(const SparseView& x);

/// Per column, its entries, up to UINT32_MAX. Throws RepeatedIndex.
Buffer<std::uint32_t> count_entries(const SparseView& x);

/// Checks any indices first, and refuses a value that is not finite.
ValueSurvey survey_matrix(const Blocks& x);

/// There must be none, or a finite one per row. `noun` is what one of them is called.
void check_per_row(std::span<const double> numbers, std::size_t rows, std::string_view noun);

}  // namespace sparsefit
