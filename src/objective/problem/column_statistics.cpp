#include "objective/problem/column_statistics.hpp"

#include <cfloat>
#include <cmath>

#include "base/compensated.hpp"
#include "design/products/products.hpp"
#include "runtime/cluster.hpp"
#include "runtime/parallel.hpp"

namespace sparsefit {
namespace {

/// The share of a sum of squares that subtracting its mean cannot resolve.
constexpr double kCancellation = 0x1p-50;

/// Per column, its position in `chosen`, or UINT32_MAX; cut off after the last chosen column.
std::vector<std::uint32_t> positions_of(std::span<const std::uint32_t> chosen) {
  std::vector<std::uint32_t> positions(chosen.back() + std::size_t{1}, UINT32_MAX);
  for (std::uint32_t position = 0; position < chosen.size(); ++position) positions[chosen[position]] = position;
  return positions;
}

/// As 0.3 and 0.1 + 0.2 do. Whole numbers below 2⁵³ carry no rounding.
bool differ_only_by_rounding(double lowest, double highest) {
  constexpr double kRounding = 256 * DBL_EPSILON;  // what a sum of a thousand terms leaves
  const auto is_exact = [](double value) { return value == std::floor(value) && std::fabs(value) <= 0x1p53; };
  return highest - lowest <= (is_exact(lowest) && is_exact(highest) ? 0 : kRounding * std::fabs(highest));
}

/// A second pass about the first means, for the columns where mean square − mean² cancelled.
void refine(Cluster& cluster, const Blocks& matrix, std::span<const double> weights,
            std::span<const std::uint32_t> chosen, Buffer<ColumnMoments>& moments) {
  struct Sums {
    CompensatedSum first, second;
    double lowest = INFINITY, highest = -INFINITY;
  };
  std::vector<Sums> sums(chosen.size());
  const auto positions = positions_of(chosen);
  std::vector<double> values(chosen.size());
  for (std::size_t row = 0; row < matrix.rows; ++row) {
    if (weights[row] == 0) continue;
    matrix.for_each_in_row(row, [&](std::uint32_t column, double value) {
      if (column < positions.size() && positions[column] != UINT32_MAX) values[positions[column]] = value;
    });
    for (std::size_t at = 0; at < chosen.size(); ++at) {
      const double value = std::exchange(values[at], 0);
      const double deviation = value - moments[chosen[at]].mean;
      sums[at].first.add(weights[row] * deviation);
      sums[at].second.add(weights[row] * deviation * deviation);
      sums[at].lowest = smaller(sums[at].lowest, value);
      sums[at].highest = larger(sums[at].highest, value);
    }
  }
  for (std::size_t at = 0; at < chosen.size(); ++at) {
    const double error = cluster.total(sums[at].first.value());
    const double second = cluster.total(sums[at].second.value());
    sums[at].lowest = -cluster.largest(-sums[at].lowest);
    sums[at].highest = cluster.largest(sums[at].highest);
    ColumnMoments& column = moments[chosen[at]];
    column = differ_only_by_rounding(sums[at].lowest, sums[at].highest)
                 ? ColumnMoments{sums[at].lowest, 0}
                 : ColumnMoments{column.mean + error, larger(second - error * error, kCancellation * second)};
  }
}

}  // namespace

Buffer<ColumnMoments> column_moments(Cluster& cluster, const Design& matrix, std::span<const double> weights) {
  const std::size_t columns = matrix.columns;
  Buffer<double> sums(2 * columns);
  Products products(matrix, 1);
  products.backward(weights.data(), false, sums.data());
  products.backward(weights.data(), true, sums.data() + columns);
  cluster.sum(sums);
  Buffer<ColumnMoments> moments(columns);
  std::vector<std::uint32_t> cancelled;
  for (std::uint32_t column = 0; column < columns; ++column) {
    const double mean = sums[column];
    const ColumnMoments& found = moments[column] = {mean, larger(sums[columns + column] - mean * mean, 0)};
    if (found.is_offset()) cancelled.push_back(column);
  }
  if (!cancelled.empty()) refine(cluster, matrix, weights, cancelled, moments);
  return moments;
}

Buffer<ColumnMoments> indicator_moments(std::span<const std::uint64_t> counts, std::uint64_t rows) {
  Buffer<ColumnMoments> moments(counts.size());
  for (std::size_t column = 0; column < counts.size(); ++column) {
    const double share = static_cast<double>(counts[column]) / static_cast<double>(rows);
    moments[column] = {share, share * (1 - share)};
  }
  return moments;
}

Buffer<double> shift_entries(const SparseView& matrix, std::span<const ColumnShift> shifts) {
  // Every later column shares the last place.
  const std::uint32_t beyond = shifts.back().column + 1;
  std::vector<double> amounts(std::size_t{beyond} + 1);
  std::vector<double> factors(amounts.size(), 1);
  for (const ColumnShift& shift : shifts) {
    amounts[shift.column] = shift.amount;
    factors[shift.column] = shift.is_constant ? 0 : 1;
  }
  Buffer<double> shifted(matrix.nonzeros());
  matrix.with_values([&](auto values) {
    parallel_elements(shifted.size(), [&](std::size_t entry) {
      const std::uint32_t place = std::min(matrix.indices[entry], beyond);
      shifted[entry] = (values[entry] - amounts[place]) * factors[place];
    });
  });
  return shifted;
}

SparseMatrix shift_columns(const SparseView& matrix, std::span<const ColumnShift> shifts) {
  std::vector<std::uint32_t> chosen;
  for (const ColumnShift& shift : shifts) chosen.push_back(shift.column);
  const auto positions = positions_of(chosen);
  SparseMatrix shifted;
  shifted.columns = matrix.columns;
  shifted.type = ValueType::doubles;
  shifted.offsets = Buffer<std::uint64_t>::zeros(1, matrix.spill);
  shifted.indices = Buffer<std::uint32_t>::in(matrix.spill);
  shifted.doubles = Buffer<double>::in(matrix.spill);
  const auto append = [&](std::uint32_t column, double value) {
    shifted.indices.push_back(column);
    shifted.doubles.push_back(value);
  };
  std::vector<double> values(shifts.size());
  for (std::size_t row = 0; row < matrix.rows; ++row) {
    matrix.for_each_in_row(row, [&](std::uint32_t column, double value) {
      if (column < positions.size() && positions[column] != UINT32_MAX) {
        values[positions[column]] = value;
      } else {
        append(column, value);
      }
    });
    for (std::size_t at = 0; at < shifts.size(); ++at) {
      const double rest = std::exchange(values[at], 0) - shifts[at].amount;
      append(shifts[at].column, shifts[at].is_constant ? 0 : rest);
    }
    shifted.offsets.push_back(shifted.indices.size());
  }
  return shifted;
}

}  // namespace sparsefit
