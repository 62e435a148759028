#include "design/layouts.hpp"

#include <numeric>
#include <utility>

#include "design/row_parts.hpp"
#include "runtime/parallel.hpp"

namespace sparsefit {
namespace {

/// Calls body(begin, end) on runs of rows, in parallel.
template <class Body>
void for_row_runs(const Blocks& matrix, const Body& body) {
  parallel_pieces(matrix.rows, matrix.rows / kMostParts + 1, matrix.nonzeros() + matrix.rows, body);
}

/// Makes room for the entries that the offsets count.
void allocate_entries(SparseMatrix& matrix, std::size_t columns, ValueType type) {
  const std::uint64_t entries = matrix.offsets.end()[-1];
  matrix.columns = columns;
  matrix.type = type;
  matrix.indices.resize(entries);
  if (type == ValueType::floats) matrix.floats.resize(entries);
  if (type == ValueType::doubles) matrix.doubles.resize(entries);
}

void set_entry(SparseMatrix& matrix, std::uint64_t entry, std::size_t index, double value) {
  matrix.indices[entry] = static_cast<std::uint32_t>(index);
  if (matrix.type == ValueType::floats) matrix.floats[entry] = static_cast<float>(value);
  if (matrix.type == ValueType::doubles) matrix.doubles[entry] = value;
}

/// Rows with room for the entries of the columns that `is_kept`.
template <class Filter>
SparseMatrix empty_rows(const Blocks& matrix, const Filter& is_kept) {
  SparseMatrix result;
  result.offsets.resize(matrix.rows + 1);
  for_row_runs(matrix, [&](std::size_t begin, std::size_t end) {
    for (std::size_t row = begin; row < end; ++row) {
      std::uint64_t length = 0;
      matrix.for_each_in_row(row, [&](std::uint32_t column, double /*value*/) { length += is_kept(column) ? 1 : 0; });
      result.offsets[row + 1] = length;
    }
  });
  std::partial_sum(result.offsets.begin(), result.offsets.end(), result.offsets.begin());
  allocate_entries(result, matrix.columns, matrix.value_type());
  return result;
}

struct BlockArrays {
  std::vector<std::uint32_t> dense_columns;
  Buffer<float> floats;
  Buffer<double> doubles;
  Buffer<std::uint32_t> levels;
  SparseMatrix rest;
};

}  // namespace

OwnedBlocks arrange(const Blocks& matrix, const Arrangement& arrangement,
                    const std::function<void(std::size_t, std::size_t)>& finished) {
  const std::size_t width = arrangement.dense.size();
  const std::size_t bands = arrangement.bands.size();
  // Per column: its place in a dense row, or the width plus its band.
  Buffer<std::uint32_t> slots(matrix.columns, kNoColumn);
  for (std::uint32_t place = 0; place < width; ++place) slots[arrangement.dense[place]] = place;
  for (std::size_t band = 0; band < bands; ++band) {
    for (const std::uint32_t column : arrangement.bands[band]) slots[column] = static_cast<std::uint32_t>(width + band);
  }

  constexpr std::uint32_t kDropped = kNoColumn - 1;
  for (const std::uint32_t column : arrangement.emptied) slots[column] = kDropped;
  const auto arrays = std::make_shared<BlockArrays>();
  arrays->dense_columns = arrangement.dense;
  arrays->levels = Buffer<std::uint32_t>::zeros(matrix.rows * bands);
  Blocks blocks;
  if (arrangement.leaves_rest) {
    arrays->rest = empty_rows(matrix, [&](std::uint32_t column) { return slots[column] == kNoColumn; });
    blocks = arrays->rest.view();
  }
  blocks.rows = matrix.rows;
  blocks.columns = matrix.columns;
  blocks.bands = {arrays->levels.data(), bands};
  blocks.dense_nonzeros = std::min<std::uint64_t>(matrix.nonzeros() - blocks.scattered(), matrix.rows * width);

  const auto fill = [&]<class Cell>(Buffer<Cell>& cells) {
    cells = Buffer<Cell>::zeros(matrix.rows * width);
    blocks.dense = {cells.data(), arrangement.dense_type, width, width, 1, arrays->dense_columns.data()};
    for_row_runs(matrix, [&](std::size_t begin, std::size_t end) {
      std::uint64_t entry = arrangement.leaves_rest ? arrays->rest.offsets[begin] : 0;
      for (std::size_t row = begin; row < end; ++row) {
        Cell* own_cells = cells.data() + row * width;
        std::uint32_t* own_levels = arrays->levels.data() + row * bands;
        matrix.for_each_in_row(row, [&](std::uint32_t column, double value) {
          if (const std::uint32_t slot = slots[column]; slot < width) {
            own_cells[slot] = static_cast<Cell>(value);
          } else if (slot < kDropped) {
            own_levels[slot - width] = column;
          } else if (slot == kNoColumn && arrangement.leaves_rest) {
            set_entry(arrays->rest, entry++, column, value);
          }
        });
      }
      if (finished) finished(begin, end);
    });
  };
  arrangement.dense_type == ValueType::floats ? fill(arrays->floats) : fill(arrays->doubles);
  return {blocks, arrays};
}

SparseMatrix compress_rows(const Blocks& matrix, std::span<const std::uint64_t> keys) {
  SparseMatrix result = empty_rows(matrix, [](std::uint32_t /*column*/) { return true; });
  for_row_runs(matrix, [&](std::size_t begin, std::size_t end) {
    std::vector<std::pair<std::uint32_t, double>> entries;
    for (std::size_t row = begin; row < end; ++row) {
      entries.clear();
      matrix.for_each_in_row(row, [&](std::uint32_t column, double value) { entries.emplace_back(column, value); });
      if (!keys.empty()) std::ranges::sort(entries, {}, [&](const auto& entry) { return keys[entry.first]; });
      for (std::uint64_t at = result.offsets[row]; const auto& [column, value] : entries)
        set_entry(result, at++, column, value);
    }
  });
  return result;
}

SparseMatrix transpose(const Blocks& matrix) {
  const std::size_t parts = std::min(scatter_parts(matrix), thread_count());
  const std::vector<std::size_t> cuts = cut_rows(matrix, parts);
  const std::size_t columns = matrix.columns;
  // First each part's count per column, then its next free place.
  auto next = Buffer<std::uint64_t>::zeros(parts * columns);
  const auto for_each_entry = [&](const auto& visit) {
    parallel_tasks(parts, matrix.nonzeros(), [&](std::size_t part) {
      std::uint64_t* own = next.data() + part * columns;
      for (std::size_t row = cuts[part]; row < cuts[part + 1]; ++row)
        matrix.for_each_in_row(row, [&](std::uint32_t column, double value) { visit(own[column]++, row, value); });
    });
  };
  for_each_entry([](std::uint64_t /*place*/, std::size_t /*row*/, double /*value*/) {});

  SparseMatrix result;
  result.offsets.resize(columns + 1);
  std::uint64_t filled = 0;
  for (std::size_t column = 0; column < columns; ++column) {
    for (std::size_t part = 0; part < parts; ++part) filled += std::exchange(next[part * columns + column], filled);
    result.offsets[column + 1] = filled;
  }
  allocate_entries(result, matrix.rows, matrix.value_type());
  for_each_entry([&](std::uint64_t place, std::size_t row, double value) { set_entry(result, place, row, value); });
  return result;
}

}  // namespace sparsefit
