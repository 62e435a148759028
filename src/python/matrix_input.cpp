#include "python/matrix_input.hpp"

#include <fmt/format.h>

#include <cmath>
#include <numeric>

#include "io/rows/column_numbering.hpp"
#include "linalg/value_survey.hpp"
#include "runtime/parallel.hpp"

namespace sparsefit::python {
namespace {

/// A dense array with fewer non-zeros is smaller and faster as sparse rows.
constexpr std::uint64_t kMostCellsPerEntry = 8;

[[noreturn]] void refuse(std::size_t row, std::uint64_t column, std::string_view cause) {
  throw InputError(fmt::format("X[{}, {}] {}.", row, static_cast<std::int64_t>(column), cause));
}

template <class Value>
struct DenseRows {
  static constexpr bool kIsSparse = false;
  const MatrixInput& x;

  [[nodiscard]] const Value* values() const { return static_cast<const Value*>(x.values); }
  template <class Visit>
  void visit(std::size_t row, const Visit& take) const {
    const Value* cell = values() + static_cast<std::int64_t>(row) * x.strides[0];
    const std::int64_t stride = x.strides[1];
    for (std::int64_t column = 0, end = static_cast<std::int64_t>(x.columns); column < end; ++column)
      take(static_cast<std::uint64_t>(column), double{cell[column * stride]});
  }
};

/// A sparse matrix with ones for its values, which saves reading them.
template <class Index>
struct PatternRows {
  static constexpr bool kIsSparse = true;
  const MatrixInput& x;

  template <class Visit>
  void visit(std::size_t row, const Visit& take) const {
    const auto* indices = static_cast<const Index*>(x.indices);
    for (std::int64_t entry = x.starts[row], end = x.starts[row + 1]; entry < end; ++entry)
      take(static_cast<std::uint64_t>(indices[entry]), 1.0);
  }
};

template <class Value, class Index>
struct SparseRows {
  using Pattern = PatternRows<Index>;
  static constexpr bool kIsSparse = true;
  const MatrixInput& x;

  [[nodiscard]] const Value* values() const { return static_cast<const Value*>(x.values); }
  template <class Visit>
  void visit(std::size_t row, const Visit& take) const {
    const auto* indices = static_cast<const Index*>(x.indices);
    const Value* numbers = values();
    for (std::int64_t entry = x.starts[row], end = x.starts[row + 1]; entry < end; ++entry)
      take(static_cast<std::uint64_t>(indices[entry]), double{numbers[entry]});
  }
};

/// Per column, its rows within a part of the matrix.
using Tallies = Buffer<std::uint32_t>;

struct Storage {
  SparseMatrix matrix;
  ColumnNumbering numbering;
};

template <class Rows>
Tallies tally_columns(const Rows& rows, std::size_t begin, std::size_t end, std::uint64_t* lengths) {
  const std::size_t columns = rows.x.columns;
  auto result = Tallies::zeros(columns);
  std::uint32_t* const tallies = result.data();
  std::vector<bool> is_held(columns);
  for (std::size_t row = begin; row < end; ++row) {
    std::uint64_t length = rows.x.constant != 0 ? 1 : 0;
    std::uint64_t next = 0;
    bool ascends = true;
    rows.visit(row, [&](std::uint64_t column, double value) {
      if constexpr (Rows::kIsSparse) {
        if (column >= columns) refuse(row, column, "lies outside the matrix. Correct its indices or its shape");
        ascends &= column >= std::exchange(next, column + 1);
      }
      const std::uint32_t counts = value != 0 ? 1 : 0;
      tallies[column] += counts;
      length += counts;
    });
    lengths[row] = length;
    if (ascends) continue;
    rows.visit(row, [&](std::uint64_t column, double /*value*/) {
      if (is_held[column]) throw RepeatedIndex();
      is_held[column] = true;
    });
    rows.visit(row, [&](std::uint64_t column, double /*value*/) { is_held[column] = false; });
  }
  return result;
}

template <class Rows>
void refuse_first_not_finite(const Rows& rows) {
  for (std::size_t row = 0; row < rows.x.rows; ++row) {
    rows.visit(row, [&](std::uint64_t column, double value) {
      if (std::isnan(value)) refuse(row, column, "is NaN. Impute it, or leave the row out");
      if (std::isinf(value)) refuse(row, column, "is infinite. Replace it, or leave the row out");
    });
  }
}

ColumnNumbering number_used_columns(const MatrixInput& x, std::span<const Tallies> parts) {
  std::vector<Buffer<IdTable::Entry>> tables(1);
  const auto add = [&](std::uint64_t id, std::uint64_t rows) {
    const auto number = static_cast<std::uint32_t>(tables[0].size());
    if (rows > 0) tables[0].push_back({id, number, static_cast<std::uint32_t>(rows)});
  };
  for (std::size_t column = 0; column < x.columns; ++column) {
    std::uint64_t rows = 0;
    for (const Tallies& part : parts) rows += part[column];
    add(column, rows);
  }
  if (x.constant != 0) add(x.columns, x.rows);
  return number_sorted_columns(std::move(tables));
}

/// `values` is nullptr itself if there are none to write.
template <class Rows, class Values>
void fill(const Rows& rows, const ColumnNumbering& numbering, SparseMatrix& matrix, Values values) {
  const MatrixInput& x = rows.x;
  Buffer<std::uint32_t> places(x.columns + 1);
  for (std::uint32_t column = 0; column < numbering.ids.size(); ++column) places[numbering.ids[column]] = column;
  parallel_pieces(x.rows, divide_up<std::size_t>(x.rows, 8 * thread_count()), matrix.indices.size(),
                  [&](std::size_t begin, std::size_t end) {
                    std::uint32_t* const indices = matrix.indices.data();
                    const std::uint32_t* const column_of = places.data();
                    std::uint64_t entry = matrix.offsets[begin];
                    const auto write = [=, &entry](std::uint64_t id, double value) {
                      if (value == 0) return;
                      if constexpr (std::is_pointer_v<Values>)
                        values[entry] = static_cast<std::remove_pointer_t<Values>>(value);
                      indices[entry++] = column_of[id];
                    };
                    for (std::size_t row = begin; row < end; ++row) {
                      rows.visit(row, write);
                      write(x.columns, x.constant);
                    }
                  });
}

/// Sets the rows' offsets and numbers the columns.
template <class Rows>
void count_entries(const Rows& rows, std::size_t cells, Storage& storage) {
  const MatrixInput& x = rows.x;
  auto& offsets = storage.matrix.offsets;
  offsets.resize(x.rows + 1);
  // Counts are exact, so these parts may follow the threads. Their tallies never outgrow the matrix.
  std::vector<Tallies> parts(std::clamp<std::size_t>(cells / (x.columns + 1), 1, thread_count()));
  parallel_tasks(parts.size(), cells, [&](std::size_t part) {
    const auto cut = [&](std::size_t at) { return x.rows * at / parts.size(); };
    parts[part] = tally_columns(rows, cut(part), cut(part + 1), offsets.data() + 1);
  });
  std::partial_sum(offsets.begin(), offsets.end(), offsets.begin());
  storage.numbering = number_used_columns(x, parts);
}

/// Per column, the rows that are not zero there.
template <class Value>
Buffer<std::uint64_t> count_cells(const MatrixInput& x) {
  const bool is_by_column = x.strides[1] != 1;
  const auto* cells = static_cast<const Value*>(x.values);
  auto counts = Buffer<std::uint64_t>::zeros(x.columns);
  constexpr std::size_t kColumnsPerTask = 64;
  parallel_pieces(x.columns, kColumnsPerTask, x.rows * x.columns, [&](std::size_t first, std::size_t last) {
    for (std::size_t j = first; j < last && is_by_column; ++j)
      counts[j] = x.rows - static_cast<std::size_t>(std::count(cells + j * x.rows, cells + (j + 1) * x.rows, 0));
    for (std::size_t row = 0; row < x.rows && !is_by_column; ++row) {
      for (std::size_t j = first; j < last; ++j) counts[j] += cells[row * x.columns + j] != 0 ? 1 : 0;
    }
  });
  return counts;
}

/// The cells stay where they are. Any constant column is a sparse block.
template <class Value>
Dataset borrow_cells(const MatrixInput& x, std::uint64_t nonzeros) {
  const auto storage = std::make_shared<Storage>();
  auto& [constant, numbering] = *storage;
  numbering.counts = nonzeros == x.rows * x.columns ? Buffer<std::uint64_t>(x.columns, x.rows) : count_cells<Value>(x);
  Blocks blocks(x.rows, {x.values, x.type, x.columns, static_cast<std::size_t>(x.strides[0]),
                         static_cast<std::size_t>(x.strides[1])});
  blocks.dense_nonzeros = nonzeros;
  if (x.constant != 0) {
    numbering.counts.push_back(x.rows);
    constant = {++blocks.columns,
                Buffer<std::uint64_t>(x.rows + 1),
                Buffer<std::uint32_t>(x.rows, x.columns),
                {},
                Buffer<double>(x.rows, x.constant),
                ValueType::doubles};
    std::iota(constant.offsets.begin(), constant.offsets.end(), std::uint64_t{0});
    blocks.sparse = constant.view();
  }
  for (std::uint32_t column = 0; column < blocks.columns; ++column) {
    numbering.ids.push_back(column);
    numbering.columns_by_id.push_back(column);
  }
  Dataset data;
  data.matrix = Design(blocks);
  data.features = {numbering.ids, numbering.counts, numbering.columns_by_id};
  data.storage = storage;
  return data;
}

template <class Rows>
Dataset lay_out_rows(const Rows& rows) {
  const MatrixInput& x = rows.x;
  const std::size_t cells = Rows::kIsSparse ? static_cast<std::size_t>(x.starts.back()) : x.rows * x.columns;
  ValueSurvey survey = survey_values(std::span(rows.values(), cells));
  const std::uint64_t filled = survey.nonzeros;
  const bool has_zeros = filled < cells;
  survey.include(survey_values(std::span(&x.constant, 1)));
  if (!survey.is_finite) refuse_first_not_finite(rows);
  if (!Rows::kIsSparse && filled > kMostCompensatedWork && kMostCellsPerEntry * filled >= cells) {
    Dataset data = borrow_cells<std::remove_cvref_t<decltype(*rows.values())>>(x, filled);
    data.range = survey.range;
    return data;
  }
  const auto with_pattern = [&](const auto& use) {
    if constexpr (Rows::kIsSparse) {
      if (!has_zeros) return use(typename Rows::Pattern{x});
    }
    use(rows);
  };
  const auto storage = std::make_shared<Storage>();
  with_pattern([&](const auto& pattern) { count_entries(pattern, cells, *storage); });

  Dataset data;
  data.range = survey.range;
  SparseMatrix& matrix = storage->matrix;
  const std::uint64_t nonzeros = matrix.offsets[x.rows];
  matrix.type = survey.fits_floats ? ValueType::floats : ValueType::doubles;
  if (data.has_only_ones() || nonzeros == 0) matrix.type = ValueType::ones;
  const bool borrows = Rows::kIsSparse && x.constant == 0 && !has_zeros && matrix.type == x.type;
  matrix.columns = storage->numbering.ids.size();
  matrix.indices.resize(nonzeros);
  if (borrows || matrix.type == ValueType::ones) {
    with_pattern([&](const auto& pattern) { fill(pattern, storage->numbering, matrix, nullptr); });
  } else if (matrix.type == ValueType::floats) {
    fill(rows, storage->numbering, matrix, matrix.floats.extend(nonzeros));
  } else {
    fill(rows, storage->numbering, matrix, matrix.doubles.extend(nonzeros));
  }

  SparseView view = matrix.view();
  if (borrows) view.values = x.values;
  data.matrix = view;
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
