#include "io/binary/binary_windows.hpp"

#include <algorithm>

namespace sparsefit {

void copy_as_parsed(const Dataset& data, std::size_t begin, std::size_t end, bool as_lists, ParsedRows& rows) {
  rows.clear();
  const LabelSet& set = data.label_set;
  for (std::size_t row = begin; row < end; ++row) {
    data.matrix.for_each_in_row(row, [&](std::uint32_t column, double value) {
      rows.ids.push_back(data.features.ids[column]);
      rows.values.push_back(value);
    });
    rows.offsets.push_back(rows.ids.size());
    for (const double label : data.labels_of(row)) {
      rows.labels.push_back(label);
      rows.label_tokens.push_back(
          {set.too_many ? std::string_view("a number") : set.distinct[set.index_of(label)].spelling,
           static_cast<std::uint32_t>(row - begin), set.words});
    }
    if (as_lists) rows.label_ends.push_back(rows.labels.size());
    if (!data.weights.empty()) rows.weights.push_back(data.weights[row]);
    if (!data.offsets.empty()) rows.row_offsets.push_back(data.offsets[row]);
    if (!data.groups.empty()) rows.groups.push_back(data.groups[row]);
  }
  rows.value_type = data.matrix.value_type();
  rows.range = data.range;
  rows.lines = end - begin;
  rows.labels_are_unspelled = set.too_many;
}

}  // namespace sparsefit
