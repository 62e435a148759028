#include "api/arrays/array_checks.hpp"

#include <fmt/format.h>

#include <atomic>
#include <cmath>

#include "base/text.hpp"
#include "data/dataset.hpp"
#include "runtime/parallel.hpp"

namespace sparsefit {
namespace {

template <class Error = InputError>
[[noreturn]] void refuse_entry(std::size_t row, std::int64_t column, std::string_view cause) {
  throw Error(fmt::format("X[{}, {}] {}.", row, column, cause));
}

Buffer<std::uint32_t> count_in_rows(const SparseView& x, std::size_t begin, std::size_t end) {
  auto counts = Buffer<std::uint32_t>::zeros(x.columns);
  std::vector<bool> is_held(x.columns);
  for (std::size_t row = begin; row < end; ++row) {
    const std::span columns(x.indices + x.offsets[row], x.indices + x.offsets[row + 1]);
    bool ascends = true;
    for (std::uint32_t next = 0; const std::uint32_t column : columns) {
      ascends &= column >= std::exchange(next, column + 1);
      counts[column] += counts[column] != UINT32_MAX ? 1 : 0;
    }
    if (ascends) continue;
    for (const std::uint32_t column : columns) {
      if (is_held[column]) refuse_entry<RepeatedIndex>(row, column, "appears twice. Sum its values");
      is_held[column] = true;
    }
    for (const std::uint32_t column : columns) is_held[column] = false;
  }
  return counts;
}

}  // namespace

void check_indices(const SparseView& x) {
  if (x.columns >= kMostFeatures) throw InputError(kTooManyFeatures);
  if (x.offsets == nullptr || x.offsets[0] != 0 || !std::is_sorted(x.offsets, x.offsets + x.rows + 1))
    throw InputError("X needs rows + 1 offsets, or an indptr, that ascend from 0. Build the matrix again.");
  if (x.nonzeros() > 0 && (x.indices == nullptr || (x.values == nullptr) != (x.type == ValueType::ones)))
    throw InputError("X needs indices, and values with their type. Only ValueType::ones goes without values.");
  const auto is_outside = [width = static_cast<std::uint32_t>(x.columns)](std::uint32_t j) { return j >= width; };
  std::atomic<bool> has_stray = false;
  parallel_pieces(x.nonzeros(), kSmallestParallelWork, x.nonzeros(), [&](std::size_t begin, std::size_t end) {
    std::uint32_t strays = 0;
    for (std::size_t entry = begin; entry < end; ++entry) strays += is_outside(x.indices[entry]) ? 1 : 0;
    if (strays > 0) has_stray = true;
  });
  for (std::size_t row = 0; has_stray && row < x.rows; ++row) {
    x.for_each_in_row(row, [&](std::uint32_t column, double /*value*/) {
      if (is_outside(column))
        refuse_entry(row, static_cast<std::int32_t>(column), "lies outside the matrix. Correct its indices or shape");
    });
  }
}

Buffer<std::uint32_t> count_entries(const SparseView& x) {
  // Counts are exact, so these parts may follow the threads. Their counts never outgrow the matrix.
  std::vector<Buffer<std::uint32_t>> parts(std::clamp<std::size_t>(x.nonzeros() / (x.columns + 1), 1, thread_count()));
  parallel_tasks(parts.size(), x.nonzeros(), [&](std::size_t part) {
    parts[part] = count_in_rows(x, x.rows * part / parts.size(), x.rows * (part + 1) / parts.size());
  });
  parallel_elements(x.columns, [&](std::size_t column) {
    std::uint64_t sum = 0;
    for (const Buffer<std::uint32_t>& counts : parts) sum += counts[column];
    parts[0][column] = static_cast<std::uint32_t>(std::min<std::uint64_t>(sum, UINT32_MAX));
  });
  return std::move(parts[0]);
}

ValueSurvey survey_matrix(const Blocks& x) {
  if (x.is_sparse()) check_indices(x.sparse);
  const std::size_t size = x.nonzeros();
  if (x.value_type() == ValueType::ones) return {size > 0 ? ValueRange{1, 1, 1} : ValueRange(), size};
  const void* values = x.is_sparse() ? x.sparse.values : x.dense.cells;
  const ValueSurvey survey = x.value_type() == ValueType::floats
                                 ? survey_values(std::span(static_cast<const float*>(values), size))
                                 : survey_values(std::span(static_cast<const double*>(values), size));
  for (std::size_t row = 0; !survey.is_finite && row < x.rows; ++row) {
    x.for_each_in_row(row, [&](std::uint32_t column, double value) {
      if (std::isnan(value)) refuse_entry(row, column, "is NaN. Impute it, or leave the row out");
      if (std::isinf(value)) refuse_entry(row, column, "is infinite. Replace it, or leave the row out");
    });
  }
  return survey;
}

void check_per_row(std::span<const double> numbers, std::size_t rows, std::string_view noun) {
  if (!numbers.empty() && numbers.size() != rows)
    throw InputError(fmt::format("there are {} and {}. Give one {} per row.", counted(rows, "row"),
                                 counted(numbers.size(), noun), noun));
  const auto bad = std::ranges::find_if_not(numbers, [](double number) { return std::isfinite(number); });
  if (bad != numbers.end())
    throw InputError(fmt::format("row {}, counting from 0: the {} is not finite. Replace it, or leave the row out.",
                                 bad - numbers.begin(), noun));
}

}  // namespace sparsefit
