#pragma once

#include <array>
#include <span>

#include "base/error.hpp"
#include "data/dataset.hpp"

namespace sparsefit::python {

/// A matrix as NumPy or SciPy holds it: dense if it has no `starts`, and otherwise CSR.
struct MatrixInput {
  std::size_t rows = 0;
  std::size_t columns = 0;
  const void* values = nullptr;
  ValueType type = ValueType::doubles;
  std::array<std::int64_t, 2> strides = {};  ///< in elements; the cells leave no gaps
  std::span<const std::int64_t> starts = {};
  const void* indices = nullptr;
  bool has_wide_indices = false;
  double constant = 0;  ///< unless it is 0, one more column has this value in every row
};

/// A row holds a column twice. Only a copy can have their sum.
struct RepeatedIndex : std::exception {};

/// Checks the matrix and lays it out as the readers do: without zeros or empty columns, with the columns by falling
/// frequency, and with the narrowest type of value. Values that are so already are borrowed. Column j has the id j.
Dataset lay_out(const MatrixInput& x);

}  // namespace sparsefit::python
