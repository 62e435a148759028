#pragma once

#include "design/sparse/sparse_matrix.hpp"

namespace sparsefit {

/// The columns as rows, each in ascending row order. Needs fewer than 2³² rows.
SparseMatrix transpose(const SparseView& matrix);

}  // namespace sparsefit
