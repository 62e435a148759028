#pragma once

#include <optional>

#include "data/fields.hpp"
#include "objective/problem/problem.hpp"

namespace sparsefit {

/// A table's columns, divided into a small dense core and the large fields around it.
struct FieldLayout {
  std::vector<std::uint32_t> core;  ///< the columns of the small fields, and last the intercept
  Buffer<std::uint32_t> places;     ///< per column, its place in the core; or the core's size
  std::vector<Field> large;
  SparseView columns;  ///< the transposed matrix
  double setup_passes = 0;
};

/// Takes as many fields into the core as the cost allows. Nothing if no large field would be left.
std::optional<FieldLayout> lay_out_fields(const Problem& problem, const Penalty& penalty);

}  // namespace sparsefit
