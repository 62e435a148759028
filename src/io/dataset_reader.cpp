#include "io/dataset_reader.hpp"

#include <fmt/format.h>

#include "core/error.hpp"
#include "core/parallel.hpp"
#include "core/text.hpp"
#include "io/byte_source.hpp"
#include "io/column_numbering.hpp"
#include "io/label_collector.hpp"

namespace sparsefit {
namespace {

/// Entries whose indices are still the numbers of one worker's table.
struct Stretch {
  std::uint64_t begin;
  std::uint64_t end;
  std::size_t worker;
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

void append_rows(SparseMatrix& matrix, const ParsedRows& rows, std::span<const std::uint32_t> numbers) {
  const std::uint64_t base = matrix.indices.size();
  if (rows.value_type > matrix.type) widen_values(matrix, base, rows.value_type);
  std::transform(rows.offsets.begin() + 1, rows.offsets.end(), matrix.offsets.extend(rows.size()),
                 [&](std::uint64_t offset) { return base + offset; });
  matrix.indices.append(numbers);
  if (matrix.type == ValueType::doubles) matrix.doubles.append(rows.values);
  if (matrix.type == ValueType::floats) {
    std::ranges::transform(rows.values, matrix.floats.extend(numbers.size()),
                           [](double value) { return static_cast<float>(value); });
  }
}

std::string joint_name(const std::vector<std::string>& paths) {
  const std::string first = display_name(paths.at(0));
  return paths.size() == 1 ? first : fmt::format("{} and {}", first, counted(paths.size() - 1, "more file"));
}

}  // namespace

Dataset read_dataset(const std::vector<std::string>& paths, const ReadOptions& options, Observer& observer) {
  Dataset data;
  data.name = joint_name(paths);
  const auto matrix = std::make_shared<SparseMatrix>();
  std::vector<IdTable> tables(thread_count());
  std::vector<Buffer<std::uint32_t>> numbers(window_slots());
  std::vector<Stretch> stretches;
  LabelCollector labels(options.regression);

  const auto number_ids = [&](const Window& window) {
    numbers[window.slot].resize(window.rows.ids.size());
    tables[window.worker].add(window.rows.ids, numbers[window.slot].data());
  };
  const auto append = [&](const Window& window) {
    labels.add(window);
    data.weights.append(window.rows.weights);
    data.range.include(window.rows.range);
    const std::uint64_t begin = matrix->indices.size();
    append_rows(*matrix, window.rows, numbers[window.slot]);
    stretches.push_back({begin, matrix->indices.size(), window.worker});
  };
  stream_rows(paths, options, observer, number_ids, append);
  labels.finish(data);

  ColumnNumbering numbering = number_columns(tables);
  parallel_tasks(stretches.size(), matrix->indices.size(), [&](std::size_t index) {
    const auto [begin, end, worker] = stretches[index];
    const std::uint32_t* columns = numbering.columns[worker].data();
    std::uint32_t* indices = matrix->indices.data();
    for (auto entry = begin; entry < end; ++entry) indices[entry] = columns[indices[entry]];
  });
  data.features = std::move(numbering.features);
  matrix->columns = data.features.ids.size();
  data.matrix = matrix->view();
  data.storage = matrix;
  return data;
}

void apply_row_weights(const std::string& path, Dataset& data) {
  // A file of weights is libsvm text whose rows have only a label.
  Buffer<double> weights;
  Observer silent;
  const auto append = [&](const Window& window) {
    const ParsedRows& rows = window.rows;
    for (std::size_t row = 0; row < rows.size(); ++row) {
      if (rows.label_tokens[row].is_word || rows.labels[row] < 0 || rows.offsets[row + 1] > 0) {
        throw InputError(fmt::format("{}:1: {}: not a row weight. Write one number per line, none negative.",
                                     window.place(row), quote(rows.label_tokens[row].text)));
      }
    }
    weights.append(rows.labels);
  };
  stream_rows({path}, {}, silent, [](const Window&) {}, append);
  if (weights.size() != data.matrix.rows) {
    throw InputError(fmt::format("{}: {} for the {} of {}. Write one weight per row.", display_name(path),
                                 counted(weights.size(), "weight"), counted(data.matrix.rows, "row"), data.name));
  }
  for (std::size_t row = 0; row < weights.size(); ++row) weights[row] *= data.weight(row);
  data.weights = std::move(weights);
}

}  // namespace sparsefit
