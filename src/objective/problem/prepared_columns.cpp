#include "objective/problem/prepared_columns.hpp"

#include <fmt/format.h>

#include <cmath>

#include "base/error.hpp"
#include "objective/problem/limits.hpp"

namespace sparsefit {
namespace {

/// Below this squared mean over variance, a mean's rounding is nothing beside the spread.
constexpr double kMostPlainOffset = 1e12;

void check_magnitudes(Cluster& cluster, const Dataset& data, const FitOptions& options,
                      const std::vector<bool>& is_standardized) {
  const ValueRange& range = data.range;
  if (larger(range.highest, -range.lowest) <= kHugeValue && range.least_magnitude >= kTinyValue) return;
  auto largest = Buffer<double>::zeros(data.matrix.columns);
  for (std::size_t row = 0; row < data.matrix.rows; ++row) {
    data.matrix.for_each_in_row(
        row, [&](std::uint32_t column, double value) { largest[column] = larger(largest[column], std::fabs(value)); });
  }
  cluster.maximise(largest);
  // Under a penalty on its own scale, a tiny feature simply has no effect.
  const bool may_be_free = !options.rules.factors.empty() || !options.penalty.terms.empty() ||
                           (!options.penalty.has_l1() && !options.penalty.has_l2());
  for (const std::uint32_t column : data.features.columns_by_id) {
    const bool tiny_matters = may_be_free || is_standardized[column];
    if (largest[column] > kHugeValue || (tiny_matters && largest[column] > 0 && largest[column] < kTinyValue)) {
      throw InputError(
          fmt::format("{}: feature {} has values of size {}, outside the range 1e-150 to 1e150 in which "
                      "their squares can be computed. Rescale that feature.",
                      data.name, data.describe(column), largest[column]));
    }
  }
}

}  // namespace

std::vector<bool> standardized_columns(const Dataset& data, const FitOptions& options) {
  std::vector<bool> flags(data.matrix.columns, options.standardize);
  for (const std::uint64_t id : options.rules.standardized) {
    if (const auto column = data.features.column_of(id)) flags[*column] = true;
  }
  return flags;
}

PreparedColumns::PreparedColumns(Cluster& cluster, const Dataset& data, const FitOptions& options,
                                 std::span<const double> weights, bool are_equal)
    : matrix(data.matrix) {
  const std::vector<bool> is_standardized = standardized_columns(data, options);
  check_magnitudes(cluster, data, options, is_standardized);
  const bool counts_suffice = !cluster.any(!are_equal) && data.has_only_ones() && data.total_rows < UINT32_MAX;
  moments = counts_suffice ? indicator_moments(data.features.counts, data.total_rows)
                           : column_moments(cluster, data.matrix, weights);
  if (options.intercept) shift_offset_columns(cluster, data, is_standardized, weights);
  if (options.standardize || !options.rules.standardized.empty()) measure_units(is_standardized);
}

void PreparedColumns::measure_units(const std::vector<bool>& is_standardized) {
  units = Buffer<double>(moments.size(), 1);
  for (std::size_t column = 0; column < units.size(); ++column) {
    const auto [mean, variance] = moments[column];
    if (is_standardized[column] && (variance > 0 || mean != 0))
      units[column] = variance > 0 ? std::sqrt(variance) : std::fabs(mean);
  }
  for (const ColumnShift& shift : shifts) {
    if (shift.is_constant && is_standardized[shift.column]) units[shift.column] = std::fabs(shift.amount);
  }
}

void PreparedColumns::shift_dense_block() {
  Blocks blocks = matrix;
  for (std::size_t place = 0; place < blocks.dense.width; ++place) {
    const std::uint32_t column = blocks.dense.column_at(place);
    const auto shift = std::ranges::lower_bound(shifts, column, {}, &ColumnShift::column);
    const bool is_shifted = shift != shifts.end() && shift->column == column;
    dense_columns_.push_back(is_shifted && shift->is_constant ? kNoColumn : column);
    dense_shifts_.push_back(is_shifted ? shift->amount : 0);
  }
  blocks.dense.columns = dense_columns_.data();
  blocks.dense.shifts = dense_shifts_.data();
  matrix = matrix.with_blocks(blocks);
}

void PreparedColumns::shift_sparse_rows(const Dataset& data) {
  const auto is_full = [&](const ColumnShift& shift) { return data.features.counts[shift.column] == data.total_rows; };
  SparseView view = matrix.sparse;
  if (view.paged == 0 && view.offsets[0] == 0 && std::ranges::all_of(shifts, is_full)) {
    shifted_rows_.doubles = shift_entries(view, shifts);
    view.values = shifted_rows_.doubles.data();
    view.type = ValueType::doubles;
  } else {
    shifted_rows_ = shift_columns(view, shifts);
    view = shifted_rows_.view();
    view.spill = matrix.spill;
  }
  matrix = matrix.with_blocks(view);
}

void PreparedColumns::shift_offset_columns(Cluster& cluster, const Dataset& data,
                                           const std::vector<bool>& is_standardized, std::span<const double> weights) {
  if (data.has_only_ones()) return;
  // Beside other blocks, every well-filled column is dense or a level, and levels do without.
  std::vector<bool> can_shift(matrix.columns, matrix.is_sparse());
  for (std::size_t place = 0; place < matrix.dense.width; ++place) can_shift[matrix.dense.column_at(place)] = true;
  for (std::uint32_t column = 0; column < matrix.columns; ++column) {
    const ColumnMoments& found = moments[column];
    const bool nearly_full = 2 * data.features.counts[column] >= data.total_rows;
    const bool is_constant = found.variance == 0;
    const bool plain_bias = is_constant && std::fabs(found.mean) <= 1 && !is_standardized[column];
    if (found.is_offset() && nearly_full && !plain_bias && can_shift[column])
      shifts.push_back({column, found.mean, is_constant});
  }
  if (shifts.empty()) return;
  matrix.is_sparse() ? shift_sparse_rows(data) : shift_dense_block();
  const auto is_extreme = [&](const ColumnShift& shift) {
    return !shift.is_constant && shift.amount * shift.amount > kMostPlainOffset * moments[shift.column].variance;
  };
  if (std::ranges::any_of(shifts, is_extreme)) {
    moments = column_moments(cluster, matrix, weights);
  } else {
    for (const ColumnShift& shift : shifts) moments[shift.column].mean = 0;
  }
}

}  // namespace sparsefit
