#include "io/table/format_watch.hpp"

#include <fmt/format.h>

#include <algorithm>

#include "base/error.hpp"
#include "base/text.hpp"

namespace sparsefit {

FormatWatch::FormatWatch(Source& source, const Encoding& encoding, char stated_decimal, BatchReader& reader)
    : encoding_(encoding), tallies_(encoding.columns.size() + kDutyNames.size()) {
  for (TableField& field : reader.fields) {
    const bool is_numeric_target =
        field.index == encoding.columns.size() + kTarget && field.is_tallied && !encoding.target_is_words;
    field.is_tallied = has_values(field.role) || is_numeric_target;
    if (field.is_tallied) watched_.push_back(&field);
  }
  TableBatch batch;
  if (!watched_.empty())
    source.peek(reader.places, [&](SourceBatch& cells) { reader.read(cells, {}, batch, tallies_); });
  // Columns that were written differently in training say nothing of each other.
  std::array<DecimalClues, 2> clues;
  clues.fill({stated_decimal, source.delimiter() == ',' || source.is_typed()});
  const auto clues_of = [&](const TableField& field) -> DecimalClues& {
    return clues[field.format.convention == kComma ? 1 : 0];
  };
  for (const TableField* field : watched_) clues_of(*field).add(verdict_of(*field).values());
  for (TableField* field : watched_) field->format = verdict_of(*field).adapt(field->format, clues_of(*field));
  for (ColumnTally& tally : tallies_) tally.clear();
}

void FormatWatch::check_shares(const TableField& field, const std::string& place) const {
  constexpr double kTellingRatio = 20;
  const double mean = field.index < encoding_.columns.size() ? encoding_.columns[field.index].mean : 0;
  for (const ValueTally& bare : tallies_[field.index].values()) {
    if (!bare.unit.empty() || bare.largest <= std::max(2.0, kTellingRatio * std::fabs(mean))) continue;
    throw InputError(
        fmt::format("{0}: from about here, the column {1} has numbers such as {2}, where the training data had per "
                    "cent. That may be {2}% or {3}%. Write the sign.",
                    place, quote(*field.name), bare.largest, 100 * bare.largest));
  }
}

void FormatWatch::add(std::span<const ColumnTally> more, const std::string& place) {
  for (const TableField* field : watched_) {
    ColumnTally& tally = tallies_[field->index];
    tally.add(more[field->index], [](std::uint64_t /*line*/) { return ""; });
    if (field->format.unit == "%") check_shares(*field, place);
    if (std::ranges::none_of(tally.values(), &ValueTally::doubtful) || !verdict_of(*field).contradicts(field->format))
      continue;
    throw InputError(
        fmt::format("{}: from about here, the column {} shows that it is not written as the training data was, which "
                    "its first rows did not. Pass {}, and run again.",
                    place, quote(*field->name), field->role == Role::date ? "‹date_format›" : "‹decimal›"));
  }
}

ColumnVerdict FormatWatch::verdict_of(const TableField& field) const {
  return ColumnVerdict(tallies_[field.index], field.role == Role::date ? Role::date : Role::numeric);
}

}  // namespace sparsefit
