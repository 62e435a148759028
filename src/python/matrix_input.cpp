#include "python/matrix_input.hpp"

#include <fmt/format.h>

#include <cmath>
#include <numeric>

#include "io/rows/column_numbering.hpp"
#include "runtime/parallel.hpp"

namespace sparsefit::python {
namespace {

[[noreturn]] void refuse(std::size_t row, std::uint64_t column, std::string_view cause) {
  throw InputError(fmt::format("X[{}, {}] {}.", row, static_cast<std::int64_t>(column), cause));
}

template <class Value>
struct DenseRows {
  static constexpr bool kIsSparse = false;
  const MatrixInput& x;

  template <class Visit>
  void visit(std::size_t row, const Visit& take) const {
    const Value* cell = static_cast<const Value*>(x.values) + static_cast<std::int64_t>(row) * x.strides[0];
    const std::int64_t stride = x.strides[1];
    for (std::int64_t column = 0, end = static_cast<std::int64_t>(x.columns); column < end; ++column)
      take(static_cast<std::uint64_t>(column), double{cell[column * stride]});
  }
};

template <class Value, class Index>
struct SparseRows {
  static constexpr bool kIsSparse = true;
  const MatrixInput& x;

  template <class Visit>
  void visit(std::size_t row, const Visit& take) const {
    const auto* indices = static_cast<const Index*>(x.indices);
    const auto* values = static_cast<const Value*>(x.values);
    for (std::int64_t entry = x.starts[row], end = x.starts[row + 1]; entry < end; ++entry)
      take(static_cast<std::uint64_t>(indices[entry]), double{values[entry]});
  }
};

/// What a stretch of rows holds.
struct Census {
  struct Tally {
    std::uint32_t rows, last_row;
  };
  Buffer<Tally> tallies;  ///< per column
  ValueRange range;
  bool fits_floats = true;
};

struct Storage {
  SparseMatrix matrix;
  ColumnNumbering numbering;
};

template <class Rows>
Census take_census(const Rows& rows, std::size_t begin, std::size_t end, std::uint64_t* lengths) {
  const std::size_t columns = rows.x.columns;
  auto tallies = Buffer<Census::Tally>::zeros(columns);
  ValueRange range;
  bool fits_floats = true;
  for (std::size_t row = begin; row < end; ++row) {
    const auto mark = static_cast<std::uint32_t>(row - begin + 1);
    std::uint64_t length = rows.x.constant != 0 ? 1 : 0;
    rows.visit(row, [&](std::uint64_t column, double value) {
      if constexpr (Rows::kIsSparse) {
        if (column >= columns) refuse(row, column, "lies outside the matrix. Correct its indices or its shape");
        if (std::exchange(tallies[column].last_row, mark) == mark) throw RepeatedIndex();
      }
      if (value == 0) return;
      if (!std::isfinite(value))
        refuse(row, column,
               fmt::format("is {}. Impute it, or leave the row out", std::isnan(value) ? "NaN" : "infinite"));
      ++tallies[column].rows;
      ++length;
      range.include({value, value, std::fabs(value)});
      fits_floats &= static_cast<float>(value) == value;
    });
    lengths[row] = length;
  }
  return {std::move(tallies), range, fits_floats};
}

ColumnNumbering number_used_columns(const MatrixInput& x, std::span<const Census> parts) {
  std::vector<Buffer<IdTable::Entry>> tables(1);
  const auto add = [&](std::uint64_t id, std::uint64_t rows) {
    const auto number = static_cast<std::uint32_t>(tables[0].size());
    if (rows > 0) tables[0].push_back({id, number, static_cast<std::uint32_t>(rows)});
  };
  for (std::size_t column = 0; column < x.columns; ++column) {
    std::uint64_t rows = 0;
    for (const Census& part : parts) rows += part.tallies[column].rows;
    add(column, rows);
  }
  if (x.constant != 0) add(x.columns, x.rows);
  return number_sorted_columns(std::move(tables));
}

/// Values are written only into an array that the matrix has.
template <class Rows>
void fill(const Rows& rows, const ColumnNumbering& numbering, SparseMatrix& matrix) {
  constexpr std::size_t kRowsPerTask = 512;
  const MatrixInput& x = rows.x;
  Buffer<std::uint32_t> column_of(x.columns + 1);
  for (std::uint32_t column = 0; column < numbering.ids.size(); ++column) column_of[numbering.ids[column]] = column;
  parallel_pieces(x.rows, kRowsPerTask, matrix.indices.size(), [&](std::size_t begin, std::size_t end) {
    std::uint32_t* const indices = matrix.indices.data();
    float* const floats = matrix.floats.data();
    double* const doubles = matrix.doubles.data();
    std::uint64_t entry = matrix.offsets[begin];
    const auto write = [&](std::uint64_t id, double value) {
      if (value == 0) return;
      if (floats != nullptr) floats[entry] = static_cast<float>(value);
      if (doubles != nullptr) doubles[entry] = value;
      indices[entry++] = column_of[id];
    };
    for (std::size_t row = begin; row < end; ++row) {
      rows.visit(row, write);
      write(x.columns, x.constant);
    }
  });
}

template <class Rows>
Dataset lay_out_rows(const Rows& rows) {
  const MatrixInput& x = rows.x;
  const std::size_t cells = Rows::kIsSparse ? static_cast<std::size_t>(x.starts.back()) : x.rows * x.columns;
  const auto storage = std::make_shared<Storage>();
  SparseMatrix& matrix = storage->matrix;
  matrix.offsets.resize(x.rows + 1);
  // Counts are exact, so these parts may follow the threads. Their tallies never outgrow the matrix.
  std::vector<Census> parts(std::clamp<std::size_t>(cells / (x.columns + 1), 1, thread_count()));
  parallel_tasks(parts.size(), cells, [&](std::size_t part) {
    parts[part] =
        take_census(rows, x.rows * part / parts.size(), x.rows * (part + 1) / parts.size(), matrix.offsets.data() + 1);
  });
  std::partial_sum(matrix.offsets.begin(), matrix.offsets.end(), matrix.offsets.begin());
  storage->numbering = number_used_columns(x, parts);

  Dataset data;
  if (x.constant != 0) data.range = {x.constant, x.constant, std::fabs(x.constant)};
  for (const Census& part : parts) data.range.include(part.range);
  const bool fits_floats =
      static_cast<float>(x.constant) == x.constant && std::ranges::all_of(parts, &Census::fits_floats);
  parts.clear();
  const std::uint64_t nonzeros = matrix.offsets[x.rows];
  matrix.type = fits_floats ? ValueType::floats : ValueType::doubles;
  if (data.has_only_ones() || nonzeros == 0) matrix.type = ValueType::ones;
  const bool borrows = Rows::kIsSparse && x.constant == 0 && nonzeros == cells && matrix.type == x.type;
  matrix.columns = storage->numbering.ids.size();
  matrix.indices.resize(nonzeros);
  if (!borrows && matrix.type == ValueType::floats) matrix.floats.resize(nonzeros);
  if (!borrows && matrix.type == ValueType::doubles) matrix.doubles.resize(nonzeros);
  fill(rows, storage->numbering, matrix);

  data.matrix = matrix.view();
  if (borrows) data.matrix.values = x.values;
  data.features = {storage->numbering.ids, storage->numbering.counts, storage->numbering.columns_by_id};
  data.storage = storage;
  return data;
}

template <class Value>
Dataset lay_out_values(const MatrixInput& x) {
  if (x.starts.empty()) return lay_out_rows(DenseRows<Value>{x});
  return x.has_wide_indices ? lay_out_rows(SparseRows<Value, std::int64_t>{x})
                            : lay_out_rows(SparseRows<Value, std::int32_t>{x});
}

}  // namespace

Dataset lay_out(const MatrixInput& x) {
  if (x.columns >= kMostFeatures) throw InputError(kTooManyFeatures);
  if (x.rows >= UINT32_MAX) throw InputError("X has over 4 billion rows. Fit such data with the command.");
  return x.type == ValueType::floats ? lay_out_values<float>(x) : lay_out_values<double>(x);
}

}  // namespace sparsefit::python
