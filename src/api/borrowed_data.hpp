#pragma once

#include "api/sparsefit.hpp"

namespace sparsefit {

/// Throws InputError, naming the row, unless the offsets ascend from 0, and every row has finite values in distinct
/// columns of the matrix. Returns the values' range, and adds each column's entries to `counts`.
ValueRange check_matrix(const SparseView& x, std::span<std::uint64_t> counts);

/// Throws InputError unless there are none, or a finite one per row.
void check_offsets(std::span<const double> offsets, std::size_t rows);

/// Checks the labels, weights and offsets, and lends them to data that has its matrix.
void attach_targets(const Examples& examples, bool has_classes, Dataset& data);

/// Checks the examples, and describes them as a reader would. The matrix, labels and weights are not copied.
Dataset borrow(const Examples& examples, bool has_classes);

}  // namespace sparsefit
