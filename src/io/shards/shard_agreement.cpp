#include "io/shards/shard_agreement.hpp"

#include <fmt/format.h>

#include <array>
#include <map>

#include "base/error.hpp"
#include "base/text.hpp"
#include "io/rows/label_collector.hpp"

namespace sparsefit {

void agree_on_columns(Cluster& cluster, ColumnNumbering& numbering) {
  std::vector<IdTable::Entry> own;
  for (const std::uint32_t column : numbering.columns_by_id) {
    own.push_back({numbering.ids[column], column, static_cast<std::uint32_t>(numbering.counts[column])});
  }
  ColumnNumbering joint = number_sorted_columns(gather_arrays<IdTable::Entry>(cluster, own));
  for (auto& table : numbering.columns) {
    for (std::uint32_t& column : table) column = joint.columns[cluster.rank()][column];
  }
  joint.columns = std::move(numbering.columns);
  numbering = std::move(joint);
}

void agree_on_labels(Cluster& cluster, LabelSet& set, std::span<double> labels) {
  std::string message;
  std::vector<Label> own = set.distinct;
  if (set.merged) own.push_back(set.merged->second);
  for (const Label& label : own) {
    pack(message, label.spelling);
    pack(message, label.place);
  }
  // Ranks hold the rows in order, so the first to know a label has its first spelling.
  std::map<std::string, Label> words;
  std::map<double, Label> numbers;
  decltype(set.merged) merged;
  for (const std::string& part : cluster.gather(message)) {
    for (std::string_view rest = part; !rest.empty();) {
      Label label{0, std::string(bytes_of(unpack<char>(rest))), std::string(bytes_of(unpack<char>(rest)))};
      if (const auto number = parse_number(label.spelling)) {
        label.value = *number + 0.0;
        const Label& first = numbers.emplace(label.value, label).first->second;
        if (!merged && may_be_different_codes(first.spelling, label.spelling)) merged = {first, label};
      } else {
        words.emplace(label.spelling, label);
      }
    }
  }
  const bool too_many = cluster.any(set.too_many) || numbers.size() > kMostClasses;
  if (!words.empty() && (too_many || !numbers.empty() || words.size() > kMostClasses)) {
    const Label& word = words.begin()->second;
    throw InputError(fmt::format(
        "{}:1: {}: {}. Use one kind of label throughout.", word.place, quote(word.spelling),
        words.size() > kMostClasses ? "too many distinct labels" : "words and numbers are mixed as labels"));
  }
  LabelSet joint{!words.empty(), too_many, {}, merged, set.negative_place, set.zero_place};
  for (auto& [spelling, label] : words) {
    label.value = static_cast<double>(joint.distinct.size());
    joint.distinct.push_back(label);
  }
  for (const auto& entry : numbers) {
    if (!too_many) joint.distinct.push_back(entry.second);
  }
  if (set.words) {
    for (Label& label : set.distinct) label.value = words.at(label.spelling).value;
    for (double& label : labels) label = set.distinct[static_cast<std::size_t>(label)].value;
  }
  set = std::move(joint);
}

void agree_on_range(Cluster& cluster, ValueRange& range) {
  std::array ends{-range.lowest, range.highest, -range.least_magnitude};
  cluster.maximise(ends);
  range = {-ends[0], ends[1], -ends[2]};
}

}  // namespace sparsefit
