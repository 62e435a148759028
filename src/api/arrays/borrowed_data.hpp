#pragma once

#include "api/sparsefit.hpp"

// From a caller's arrays to a Dataset, with the checks of array_checks.hpp. Column j has the id j.
namespace sparsefit {

/// Copies nothing.
Dataset borrow(const Examples& examples, bool has_classes);

/// Lays sparse rows out as the readers do: without zeros or empty columns, with the columns by falling frequency, and
/// with the narrowest type of value. It borrows values that are so already, the indices of a large matrix with
/// few columns, and a well-filled dense array. Unless `constant` is 0, one more column has that value in every row.
Dataset lay_out(const Blocks& x, double constant);

/// Lends the labels, weights and offsets to data that has its matrix.
void attach_targets(const Examples& examples, bool has_classes, Dataset& data);

}  // namespace sparsefit
