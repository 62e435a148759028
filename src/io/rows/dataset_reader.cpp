#include "io/rows/dataset_reader.hpp"

#include <fmt/format.h>

#include <numeric>

#include "base/error.hpp"
#include "base/text.hpp"
#include "io/binary/binary_reader.hpp"
#include "io/rows/id_counter.hpp"
#include "io/rows/label_collector.hpp"
#include "io/rows/row_numbers.hpp"
#include "io/rows/term_columns.hpp"
#include "io/shards/shard_agreement.hpp"
#include "io/stream/byte_source.hpp"
#include "runtime/parallel.hpp"

namespace sparsefit {
namespace {

/// What a Dataset's views point to.
struct Arrays {
  SparseMatrix matrix;
  ColumnNumbering numbering;
  Buffer<double> labels, weights, row_offsets;
  Buffer<std::uint64_t> label_starts, groups, left_out;
};

/// Widens the values read so far, the first `count`, to `type`.
void widen_values(SparseMatrix& matrix, std::size_t count, ValueType type) {
  if (type == ValueType::floats) {
    matrix.floats = Buffer<float>(count, 1);
  } else if (matrix.type == ValueType::ones) {
    matrix.doubles = Buffer<double>(count, 1);
  } else {
    std::ranges::copy(matrix.floats, matrix.doubles.extend(count));
    matrix.floats = {};
  }
  matrix.type = type;
}

void append_rows(Arrays& storage, const ParsedRows& rows, std::span<const std::uint32_t> numbers) {
  SparseMatrix& matrix = storage.matrix;
  const std::uint64_t base = matrix.indices.size();
  const std::uint64_t rows_before = matrix.offsets.size() - 1 + storage.left_out.size();
  for (const std::uint32_t row : rows.left_out) storage.left_out.push_back(rows_before + row);
  if (rows.value_type > matrix.type) widen_values(matrix, base, rows.value_type);
  std::transform(rows.offsets.begin() + 1, rows.offsets.end(), matrix.offsets.extend(rows.size()),
                 [&](std::uint64_t offset) { return base + offset; });
  matrix.indices.append(numbers);
  if (matrix.type == ValueType::doubles) matrix.doubles.append(rows.values);
  if (matrix.type == ValueType::floats) {
    std::ranges::transform(rows.values, matrix.floats.extend(numbers.size()),
                           [](double value) { return static_cast<float>(value); });
  }
  const std::size_t count = matrix.offsets.size() - 1;
  append_optional(storage.weights, count, rows.weights, 1.0);
  append_optional(storage.row_offsets, count, rows.row_offsets, 0.0);
  append_optional(storage.groups, count, rows.groups, kNoGroup);
}

std::string joint_name(const std::vector<std::string>& paths) {
  const std::string first = display_name(paths.at(0));
  return paths.size() == 1 ? first : fmt::format("{} and {}", first, counted(paths.size() - 1, "more file"));
}

/// Gives each rank the places, among the rows of all ranks, of those that any left out.
void gather_left_out(Cluster& cluster, std::uint64_t kept_rows, Buffer<std::uint64_t>& left_out) {
  const std::vector<std::uint64_t> rows = cluster.counts(kept_rows + left_out.size());
  const auto parts = gather_arrays<std::uint64_t>(cluster, std::exchange(left_out, {}));
  for (std::uint64_t rank = 0, before = 0; rank < parts.size(); before += rows[rank++]) {
    for (const std::uint64_t row : parts[rank]) left_out.push_back(before + row);
  }
}

void check_room(const SparseView& matrix, const ReadOptions& options, const std::string& name) {
  if (matrix.bytes() + kWorkingBytesPerRow / 2 * matrix.rows <= options.memory / 8 * 7) return;
  throw InputError(
      fmt::format("{}: the data does not fit in {} of memory. {}", name, format_bytes(options.memory),
                  options.is_shared()
                      ? "Use more ranks, or run `sparsefit convert DATA -o FILE` and train on that file in one process."
                      : "Run `sparsefit convert DATA -o FILE`, and use that one file instead."));
}

}  // namespace

Dataset read_dataset(const std::vector<std::string>& paths, const ReadOptions& options, Observer& observer) {
  if (paths.size() == 1 && !options.is_shared() && is_binary_data(paths[0])) {
    check_encoding_of(paths[0], options.table.encoding.get());
    Dataset mapped = open_binary_data(paths[0], options.plan_storage);
    if (options.table.exposure_power != 0) weigh_by_exposure(options.table, mapped);
    if (mapped.is_multilabel() == has_label_list(options.start)) {
      arrange_by_terms(options, mapped);
      return mapped;
    }
  }
  Dataset data;
  data.name = joint_name(paths);
  const auto storage = std::make_shared<Arrays>();
  SparseMatrix& matrix = storage->matrix;
  IdCounter ids;
  LabelCollector labels(options.regression);
  stream_rows(paths, options, observer, std::bind_front(&IdCounter::count, &ids), [&](const Window& window) {
    labels.add(window);
    data.range.include(window.rows.range);
    append_rows(*storage, window.rows, ids.take_numbers(window));
    check_room(matrix.view(), options, data.name);
  });
  data.label_set = labels.finish();
  labels.decode(storage->labels = labels.take_codes());
  ColumnNumbering& numbering = storage->numbering = ids.number_columns();
  data.total_rows = matrix.view().rows;
  data.total_nonzeros = matrix.indices.size();
  if (options.is_shared()) {
    Cluster& cluster = *options.cluster;
    agree_on_labels(cluster, data.label_set, storage->labels);
    agree_on_columns(cluster, numbering);
    agree_on_range(cluster, data.range);
    if (options.table.encoding) gather_left_out(cluster, data.total_rows, storage->left_out);
    const std::vector<std::uint64_t> rows = cluster.counts(data.total_rows);
    data.first_row =
        std::accumulate(rows.begin(), rows.begin() + static_cast<std::ptrdiff_t>(cluster.rank()), std::uint64_t{0});
    data.total_rows = std::accumulate(rows.begin(), rows.end(), std::uint64_t{0});
    data.total_nonzeros = static_cast<std::uint64_t>(cluster.total(static_cast<double>(data.total_nonzeros)));
  }

  parallel_tasks(ids.stretches().size(), matrix.indices.size(), [&](std::size_t index) {
    const auto [begin, end, table] = ids.stretches()[index];
    const std::uint32_t* columns = numbering.columns[table].data();
    std::uint32_t* indices = matrix.indices.data();
    for (auto entry = begin; entry < end; ++entry) indices[entry] = columns[indices[entry]];
  });
  numbering.columns.clear();
  matrix.columns = numbering.ids.size();
  data.matrix = matrix.view();
  data.features = {numbering.ids, numbering.counts, numbering.columns_by_id};
  data.labels = storage->labels;
  if (has_label_list(options.start)) storage->label_starts.push_back(0);
  storage->label_starts.append(labels.take_ends());
  data.label_starts = storage->label_starts;
  data.weights = storage->weights;
  data.offsets = storage->row_offsets;
  data.has_offsets = options.cluster->any(!data.offsets.empty());
  data.groups = storage->groups;
  data.left_out = storage->left_out;
  data.storage = storage;
  if (arrange_by_terms(options, data)) matrix = {};
  return data;
}

}  // namespace sparsefit
