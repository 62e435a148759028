#include "api/arrays/borrowed_data.hpp"

#include <fmt/format.h>

#include <atomic>
#include <numeric>
#include <set>

#include "api/arrays/array_checks.hpp"
#include "io/rows/column_numbering.hpp"
#include "runtime/parallel.hpp"

namespace sparsefit {
namespace {

/// A dense array with fewer non-zeros is smaller and faster as sparse rows.
constexpr std::uint64_t kMostCellsPerEntry = 8;
/// The weights of so few columns stay in the cache in any order, so renumbering them would not repay its copy. Nor
/// would it where most cells are filled.
constexpr std::size_t kMostUnorderedColumns = 4096;

/// What a Dataset's views point to, beside the caller's arrays.
struct OwnArrays {
  SparseMatrix matrix;
  ColumnNumbering numbering;
};

Dataset dataset_of(const Blocks& blocks, const ValueRange& range, ColumnNumbering numbering,
                   SparseMatrix matrix = SparseMatrix()) {
  const auto storage = std::make_shared<OwnArrays>();
  storage->matrix = std::move(matrix);
  storage->numbering = std::move(numbering);
  Dataset data;
  data.name = std::string("X");
  data.matrix = Design(blocks);
  data.range = range;
  data.features = {storage->numbering.ids, storage->numbering.counts, storage->numbering.columns_by_id};
  data.storage = storage;
  return data;
}

/// Every column keeps its place.
ColumnNumbering as_given(std::span<const std::uint32_t> counts) {
  ColumnNumbering numbering;
  for (std::uint32_t column = 0; column < counts.size(); ++column) {
    numbering.ids.push_back(column);
    numbering.counts.push_back(counts[column]);
    numbering.columns_by_id.push_back(column);
  }
  return numbering;
}

/// Per column of a dense array, the rows that are not zero there.
Buffer<std::uint32_t> count_cells(const Blocks& x) {
  constexpr std::size_t kLinesPerTask = 128;
  const bool is_by_column = x.dense.column_step != 1;
  const std::size_t length = is_by_column ? x.rows : x.columns;
  Buffer<std::uint32_t> counts(x.columns, static_cast<std::uint32_t>(x.rows));
  const auto subtract_zeros = [&](std::span<std::uint32_t> own, const auto& cells) {
    if (survey_values(cells).nonzeros == cells.size()) return;  // much faster, and most arrays have few zeros
    std::vector<std::uint32_t> zeros(own.size());
    for (std::size_t first = 0; first < cells.size(); first += own.size()) {
      for (std::size_t j = 0; j < own.size(); ++j) zeros[j] += cells[first + j] == 0 ? 1 : 0;
    }
    for (std::size_t j = 0; j < own.size(); ++j) std::atomic_ref(own[j]) -= zeros[j];
  };
  const std::size_t piece = is_by_column ? 1 : kLinesPerTask;
  parallel_pieces(is_by_column ? x.columns : x.rows, piece, x.nonzeros(), [&](std::size_t begin, std::size_t end) {
    const std::span own = is_by_column ? std::span(&counts[begin], 1) : std::span(counts);
    x.dense.with_row(
        0, [&](const auto* cells) { subtract_zeros(own, std::span(cells + begin * length, cells + end * length)); });
  });
  return counts;
}

/// The cells stay where they are. Any constant column is a sparse block.
Dataset borrow_cells(Blocks x, double constant, const ValueSurvey& survey) {
  const auto rows = static_cast<std::uint32_t>(x.rows);
  auto counts = survey.nonzeros == x.nonzeros() ? Buffer<std::uint32_t>(x.columns, rows) : count_cells(x);
  x.dense_nonzeros = survey.nonzeros;
  SparseMatrix added;
  if (constant != 0) {
    counts.push_back(rows);
    added.offsets.resize(x.rows + 1);
    std::iota(added.offsets.begin(), added.offsets.end(), std::uint64_t{0});
    added.indices = Buffer<std::uint32_t>(rows, static_cast<std::uint32_t>(x.columns));
    added.doubles = Buffer<double>(rows, constant);
    added.type = ValueType::doubles;
    added.columns = ++x.columns;
    x.sparse = added.view();
  }
  return dataset_of(x, survey.range, as_given(counts), std::move(added));
}

/// Writes the non-zeros of `x` and any constant to the rows of `matrix`: their columns, and their values if it has
/// room.
void write_entries(const SparseView& x, double constant, const std::uint32_t* column_of, SparseMatrix& matrix) {
  const std::size_t piece = divide_up(x.rows, 8 * thread_count());
  parallel_pieces(x.rows, piece, matrix.indices.size(), [&](std::size_t begin, std::size_t end) {
    auto write = [column_of, entry = matrix.offsets[begin], indices = matrix.indices.data(),
                  floats = matrix.floats.data(),
                  doubles = matrix.doubles.data()](std::size_t id, double value) mutable {
      if (value == 0) return;
      if (floats != nullptr) floats[entry] = static_cast<float>(value);
      if (doubles != nullptr) doubles[entry] = value;
      indices[entry++] = column_of[id];
    };
    for (std::size_t row = begin; row < end; ++row) {
      x.for_each_in_row(row, std::ref(write));
      write(x.columns, constant);
    }
  });
}

/// Unless it `may_borrow`, the result has values of its own.
Dataset lay_out_rows(SparseView x, double constant, const ValueSurvey& survey, bool may_borrow) {
  const bool has_zeros = survey.nonzeros < x.nonzeros();
  Buffer<std::uint32_t> counts = count_entries(x);
  SparseMatrix matrix;
  matrix.type = survey.fits_floats ? ValueType::floats : ValueType::doubles;
  if (survey.range.lowest >= 1 && survey.range.highest <= 1) matrix.type = ValueType::ones;
  if (matrix.type == ValueType::ones && !has_zeros) x.type = ValueType::ones;
  const bool borrows = may_borrow && constant == 0 && !has_zeros && matrix.type == x.type;
  const bool needs_no_order = x.columns <= kMostUnorderedColumns || 2 * x.nonzeros() >= x.rows * x.columns;
  // Data that counts from 1 has one empty column.
  if (borrows && x.nonzeros() > kMostCompensatedWork && needs_no_order && std::ranges::count(counts, 0U) <= 1)
    return dataset_of(x, survey.range, as_given(counts));

  counts.push_back(constant != 0 ? static_cast<std::uint32_t>(x.rows) : 0);
  matrix.offsets.resize(x.rows + 1);
  for (std::size_t row = 0; row < x.rows; ++row) {
    std::uint64_t& end = matrix.offsets[row + 1];
    end = matrix.offsets[row] + x.offsets[row + 1] - x.offsets[row] + (constant != 0 ? 1 : 0);
    if (!has_zeros) continue;
    x.for_each_in_row(row, [&](std::uint32_t column, double value) {
      end -= value == 0 ? 1 : 0;
      counts[column] -= value == 0 ? 1 : 0;
    });
  }
  ColumnNumbering numbering = number_counted_columns(counts);
  const std::uint64_t nonzeros = matrix.offsets[x.rows];
  matrix.columns = numbering.ids.size();
  matrix.indices.resize(nonzeros);
  matrix.floats.resize(matrix.type == ValueType::floats && !borrows ? nonzeros : 0);
  matrix.doubles.resize(matrix.type == ValueType::doubles && !borrows ? nonzeros : 0);
  if (borrows) x.type = ValueType::ones;  // which saves reading them
  write_entries(x, constant, std::exchange(numbering.columns, {})[0].data(), matrix);
  SparseView view = matrix.view();
  if (borrows) view.values = x.values;
  return dataset_of(view, survey.range, std::move(numbering), std::move(matrix));
}

LabelSet collect_classes(std::span<const double> labels) {
  std::set<double> values;
  for (const double label : labels) {
    if (values.insert(label + 0.0).second && values.size() > kMostClasses) return {false, true, {}};
  }
  LabelSet set;
  for (const double value : values) set.distinct.push_back({value, fmt::format("{}", value), "the labels"});
  return set;
}

}  // namespace

Dataset borrow(const Examples& examples, bool has_classes) {
  const SparseView& x = examples.x;
  ValueSurvey survey = survey_matrix(x);
  if (survey.nonzeros < x.nonzeros()) survey.range.include({0, 0, 0});  // they stay among the entries
  const Buffer<std::uint32_t> counts = count_entries(x);
  Dataset data =
      dataset_of(SparseView{x.rows, x.columns, x.offsets, x.indices, x.values, x.type}, survey.range, as_given(counts));
  attach_targets(examples, has_classes, data);
  return data;
}

Dataset lay_out(const Blocks& x, double constant) {
  if (x.columns >= kMostFeatures) throw InputError(kTooManyFeatures);
  if (x.rows >= UINT32_MAX) throw InputError("X has over 4 billion rows. Fit such data with the command.");
  ValueSurvey survey = survey_matrix(x);
  const std::uint64_t filled = survey.nonzeros;
  survey.include(survey_values(std::span(&constant, 1)));
  survey.nonzeros = filled;
  if (x.is_sparse()) return lay_out_rows(x.sparse, constant, survey, true);
  if (filled > kMostCompensatedWork && kMostCellsPerEntry * filled >= x.nonzeros())
    return borrow_cells(x, constant, survey);
  return lay_out_rows(compress_rows(x).view(), constant, survey, false);
}

void attach_targets(const Examples& examples, bool has_classes, Dataset& data) {
  const auto& [unused, labels, weights, offsets] = examples;
  const std::size_t rows = data.total_rows = data.matrix.rows;
  if (labels.empty() && rows > 0) throw InputError("there are no labels. Give one per row.");
  check_per_row(data.labels = labels, rows, "label");
  check_per_row(data.weights = weights, rows, "weight");
  check_per_row(data.offsets = offsets, rows, "offset");
  if (const auto bad = std::ranges::find_if(weights, [](double weight) { return weight < 0; }); bad != weights.end())
    throw InputError(
        fmt::format("row {}, counting from 0: the weight is negative. Use weights from 0 up.", bad - weights.begin()));
  data.has_offsets = !offsets.empty();
  data.label_set = has_classes ? collect_classes(labels) : LabelSet{false, true, {}};
  data.total_nonzeros = data.matrix.nonzeros();
}

}  // namespace sparsefit
