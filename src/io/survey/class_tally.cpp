#include "io/survey/class_tally.hpp"

#include <algorithm>

#include "data/dataset.hpp"
#include "io/survey/table_doubts.hpp"
#include "io/table/targets.hpp"

namespace sparsefit {

void ClassTally::add(const TableBatch& batch) {
  const BatchColumn& target = batch.duty(kTarget);
  if (batch.rows == 0) return;
  if (!std::exchange(has_begun_, true) && std::ranges::all_of(batch.columns, [](const BatchColumn& column) {
        return column.values.empty() || std::isnan(column.values[0]);
      })) {
    for (const BatchColumn& column : std::span(batch.columns).first(batch.columns.size() - kDutyNames.size() + 1))
      first_row_.emplace_back(column.codes.empty() || column.codes[0] == BatchColumn::kNoWord ? "" : column.word_of(0));
  }
  const Buffer<std::uint32_t> rows = target.count_words();
  // Beyond the limit, the labels are refused as they are collected.
  for (std::size_t code = 0; code < rows.size() && rows_.size() <= kMostClasses; ++code) {
    for (const std::string_view label : has_lists_ ? split_labels(target.words[code]) : std::vector{target.words[code]})
      rows_[std::string(label)] += rows[code];
  }
}

std::vector<std::string> ClassTally::classes(const Encoding& encoding, std::span<const std::string> known,
                                             Observer& observer) const {
  Findings found;
  for (std::uint32_t at = 0; at < known.size(); ++at) found.levels.push_back({known[at], 0, at});
  for (const auto& [label, rows] : rows_) {
    if (!std::ranges::binary_search(known, label)) found.levels.push_back({label, rows});
  }
  const CellParser parser = encoding.parser();
  if (!encoding.duty_formats[kTarget].is_exact)
    found.join_spellings(parser, [&](std::string_view label) { return identity_of(label, parser); });
  std::erase_if(found.joined, [](const auto& pair) { return pair.first == pair.second; });
  if (!found.joined.empty())
    observer.note(describe_joined(encoding.duties[kTarget], found.joined[0].first, found.joined[0].second,
                                  found.joined.size(), "class"));
  std::vector<std::string> labels;
  labels.reserve(found.levels.size());
  for (const Findings::Level& level : found.levels) labels.emplace_back(level.text);
  return labels;
}

bool ClassTally::starts_with_a_heading(const Encoding& encoding) const {
  constexpr double kTellingRowsPerClass = 10;
  if (has_lists_ || first_row_.empty() || rows_.at(first_class()) > 1 ||
      encoding.rows < kTellingRowsPerClass * static_cast<double>(rows_.size()))
    return false;
  for (const Term& term : terms_of(encoding)) {
    const std::string& word = first_row_[term.column];
    for (std::size_t at = term.begin; term.kind == TermKind::category && !word.empty() && at < term.end; ++at) {
      if (encoding.levels[at] == word && encoding.counts[at] > 1) return false;
    }
  }
  return true;
}

}  // namespace sparsefit
