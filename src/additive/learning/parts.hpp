#pragma once

#include "additive/shapes/shaped_data.hpp"
#include "model/fit_summary.hpp"
#include "objective/problem/problem.hpp"

namespace sparsefit {

/// Parts of one kind are expected to have penalties of about one size.
enum class PartKind : std::uint8_t { line, levels, words, bends, grid };
constexpr std::size_t kPartKinds = 5;

/// Columns that share a penalty: a term, or a piece of one, such as a curve's line or a date's months.
struct Part : LearntPenalty {
  PartKind kind = PartKind::line;
  std::vector<std::uint32_t> columns = {};
};

/// Those of the pairs come last. A column that is constant, unpenalised or held is in none.
std::vector<Part> find_parts(const Problem& problem, const ShapedData& shaped);

/// Per column, its part's penalty times its own factor, in the column's own units.
Buffer<double> column_penalties(const Problem& problem, std::span<const Part> parts);

/// The options that pose the problem at these penalties.
FitOptions with_penalties(FitOptions options, const Problem& problem, std::span<const Part> parts);

}  // namespace sparsefit
