#include "api/borrowed_data.hpp"

#include <fmt/format.h>

#include <cmath>
#include <numeric>
#include <set>

#include "base/text.hpp"

namespace sparsefit {
namespace {

struct Columns {
  Buffer<std::uint64_t> ids, counts;
  Buffer<std::uint32_t> by_id;
};

[[noreturn]] void refuse(std::size_t row, std::string_view cause) {
  throw InputError(fmt::format("row {}, counting from 0: {}.", row, cause));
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

ValueRange check_matrix(const SparseView& x, std::span<std::uint64_t> counts) {
  if (x.offsets == nullptr || x.offsets[0] != 0)
    throw InputError("the matrix needs rows + 1 offsets, of which the first is 0.");
  for (std::size_t row = 0; row < x.rows; ++row) {
    if (x.offsets[row + 1] < x.offsets[row]) refuse(row, "it ends before it starts. Make the offsets ascend");
  }
  if (x.nonzeros() > 0 && (x.indices == nullptr || (x.values == nullptr) != (x.type == ValueType::ones)))
    throw InputError("the matrix needs indices, and values with their type. Only ValueType::ones goes without values.");
  ValueRange range;
  auto last_row = Buffer<std::uint64_t>::zeros(x.columns);  // per column, counting from 1
  for (std::size_t row = 0; row < x.rows; ++row) {
    x.for_each_in_row(row, [&](std::uint32_t column, double value) {
      if (column >= x.columns)
        refuse(row, fmt::format("column {} is outside the {} of the matrix", column, counted(x.columns, "column")));
      if (std::exchange(last_row[column], row + 1) == row + 1)
        refuse(row, fmt::format("column {} appears twice. Sum its values", column));
      if (!std::isfinite(value))
        refuse(row, fmt::format("the value in column {} is not finite. Replace it, or leave it out", column));
      range.include({value, value, std::fabs(value)});
      if (!counts.empty()) ++counts[column];
    });
  }
  return range;
}

void check_offsets(std::span<const double> offsets, std::size_t rows) {
  if (!offsets.empty() && offsets.size() != rows)
    throw InputError(fmt::format("there are {} and {}. Give one offset per row.", counted(rows, "row"),
                                 counted(offsets.size(), "offset")));
  for (std::size_t row = 0; row < offsets.size(); ++row) {
    if (!std::isfinite(offsets[row])) refuse(row, "the offset is not finite. Replace it, or leave the row out");
  }
}

void attach_targets(const Examples& examples, bool has_classes, Dataset& data) {
  const auto& [unused, labels, weights, offsets] = examples;
  const Design& x = data.matrix;
  check_offsets(offsets, x.rows);
  if (labels.size() != x.rows || (!weights.empty() && weights.size() != x.rows)) {
    throw InputError(fmt::format("there are {}, {} and {}. Give one label per row, and one weight per row or none.",
                                 counted(x.rows, "row"), counted(labels.size(), "label"),
                                 counted(weights.size(), "weight")));
  }
  data.labels = labels;
  data.weights = weights;
  data.offsets = offsets;
  data.has_offsets = !offsets.empty();
  for (std::size_t row = 0; row < x.rows; ++row) {
    if (!std::isfinite(labels[row])) refuse(row, "the label is not finite. Replace it, or leave the row out");
    if (!std::isfinite(data.weight(row)) || data.weight(row) < 0)
      refuse(row, "the weight is negative or not finite. Use weights from 0 up");
  }
  data.label_set = has_classes ? collect_classes(labels) : LabelSet{false, true, {}};
  data.total_rows = x.rows;
  data.total_nonzeros = x.nonzeros();
}

Dataset borrow(const Examples& examples, bool has_classes) {
  const SparseView& x = examples.x;
  if (x.columns > kMostFeatures) throw InputError(kTooManyFeatures);
  const auto columns = std::make_shared<Columns>(Columns{
      Buffer<std::uint64_t>(x.columns), Buffer<std::uint64_t>::zeros(x.columns), Buffer<std::uint32_t>(x.columns)});
  std::iota(columns->ids.begin(), columns->ids.end(), std::uint64_t{0});
  std::iota(columns->by_id.begin(), columns->by_id.end(), 0U);
  Dataset data;
  data.name = "the examples";
  data.range = check_matrix(x, columns->counts);
  data.matrix = SparseView{x.rows, x.columns, x.offsets, x.indices, x.values, x.type};
  data.storage = columns;
  data.features = {columns->ids, columns->counts, columns->by_id};
  attach_targets(examples, has_classes, data);
  return data;
}

}  // namespace sparsefit
