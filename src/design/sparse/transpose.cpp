#include "design/sparse/transpose.hpp"

#include <type_traits>
#include <utility>

#include "design/sparse/row_parts.hpp"
#include "runtime/parallel.hpp"

namespace sparsefit {

SparseMatrix transpose(const SparseView& matrix) {
  const std::size_t parts = std::min(scatter_parts(matrix), thread_count());  // the result is the same for any
  const std::vector<std::size_t> cuts = cut_rows(matrix, parts);
  const std::size_t columns = matrix.columns;
  const std::uint64_t nonzeros = matrix.nonzeros();

  // First each part's count per column, then its next free place.
  auto next = Buffer<std::uint64_t>::zeros(parts * columns);
  parallel_tasks(parts, nonzeros, [&](std::size_t part) {
    std::uint64_t* counts = next.data() + part * columns;
    const auto end = matrix.offsets[cuts[part + 1]];
    for (auto entry = matrix.offsets[cuts[part]]; entry < end; ++entry) ++counts[matrix.indices[entry]];
  });
  SparseMatrix result;
  result.columns = matrix.rows;
  result.type = matrix.type;
  result.offsets.resize(columns + 1);
  std::uint64_t filled = 0;
  for (std::size_t column = 0; column < columns; ++column) {
    for (std::size_t part = 0; part < parts; ++part) filled += std::exchange(next[part * columns + column], filled);
    result.offsets[column + 1] = filled;
  }

  result.indices.resize(nonzeros);
  if (matrix.type == ValueType::floats) result.floats.resize(nonzeros);
  if (matrix.type == ValueType::doubles) result.doubles.resize(nonzeros);
  matrix.with_values([&]<class Values>(Values values) {
    parallel_tasks(parts, nonzeros, [&](std::size_t part) {
      std::uint64_t* places = next.data() + part * columns;
      const std::uint32_t* indices = matrix.indices;
      for (std::size_t row = cuts[part]; row < cuts[part + 1]; ++row) {
        const auto end = matrix.offsets[row + 1];
        for (auto entry = matrix.offsets[row]; entry < end; ++entry) {
          const std::uint64_t place = places[indices[entry]]++;
          result.indices[place] = static_cast<std::uint32_t>(row);
          if constexpr (std::is_same_v<Values, const float*>) result.floats[place] = values[entry];
          if constexpr (std::is_same_v<Values, const double*>) result.doubles[place] = values[entry];
        }
      }
    });
  });
  return result;
}

}  // namespace sparsefit
